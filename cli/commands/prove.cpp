#include "cli/commands/commands.h"
#include "engine/jobs/seals.h"

namespace pqsign {

void define_prove(Command program) {
  Command command = program.add_command("prove", "Prove one line of a sealed log",
                                        "pqsign prove --lines app.log --seal app.seal --line 12");
  auto& request = command.keep<ProveLine>();
  auto& results = command.keep<ResultOptions>();
  command.text({"--lines", "FILE", "The log"}, request.files.log.path).required();
  command.text({"--seal", "FILE", "Its checkpoints"}, request.files.seal).required();
  command.number("--line", request.line, UINT64_MAX, "The line to prove, from 1").required();
  command.text({"-o,--output", "FILE", "Write the proof here, not to standard output"}, request.output);
  results.add_to(command);
  command.runs([&] {
    return summarise(run(Console("line").environment(), results.settings(request.output), request), {"proved", "line"});
  });
}

}  // namespace pqsign
