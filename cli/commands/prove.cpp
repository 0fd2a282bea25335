#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/summary.h"
#include "engine/jobs/seals.h"

namespace pqsign {
namespace {

class ProveCommand {
 public:
  void define(Command command) {
    command.text({"--lines", "FILE", "The log"}, request_.files.log.path).required();
    command.text({"--seal", "FILE", "Its checkpoints"}, request_.files.seal).required();
    command.number("--line", request_.line, UINT64_MAX, "The line to prove, from 1").required();
    command.text({"-o,--output", "FILE", "Write the proof here, not to standard output"}, request_.output);
    results_.add_to(command);
  }

  int run() const {
    Console console("line");
    return summarise(pqsign::run(console.environment(), results_.settings(request_.output), request_),
                     {"proved", "line"});
  }

 private:
  ProveLine request_;
  ResultOptions results_;
};

}  // namespace

void define_prove(Command program) {
  program
      .add_command("prove", "Prove one line of a sealed log", "pqsign prove --lines app.log --seal app.seal --line 12")
      .is<ProveCommand>();
}

}  // namespace pqsign
