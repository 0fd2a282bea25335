#include "engine/jobs/inspect.h"

#include "cli/commands/commands.h"

namespace pqsign {

void define_inspect(Command program) {
  Command command =
      program.add_command("inspect", "Describe a key, signature, bundle or seal", "pqsign inspect release.pub");
  auto& request = command.keep<Inspect>();
  command.text({"FILE", "FILE", "A file, a directory of keys, -, env:NAME or fd:N"}, request.source).required();
  command.list({"-p,--public-key", "KEY", "Name these keys' files beside their ids"}, request.public_keys);
  add_passphrase(command, request.passphrase);
  command.flag("--json", request.json, "Print JSON");
  command.runs([&] {
    forbid_core_dumps();
    print(run(Console().environment(), request));
    return EXIT_SUCCESS;
  });
}

}  // namespace pqsign
