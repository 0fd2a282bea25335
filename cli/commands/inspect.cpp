#include "engine/jobs/inspect.h"

#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/process.h"

namespace pqsign {
namespace {

class InspectCommand {
 public:
  void define(Command command) {
    command.text({"FILE", "FILE", "A file, a directory of keys, -, env:NAME or fd:N"}, request_.source).required();
    command.list({"-p,--public-key", "KEY", "Name these keys' files beside their ids"}, request_.public_keys);
    add_passphrase(command, request_.passphrase);
    command.flag("--json", request_.json, "Print JSON");
  }

  int run() const {
    forbid_core_dumps();
    print(pqsign::run(Console().environment(), request_));
    return EXIT_SUCCESS;
  }

 private:
  Inspect request_;
};

}  // namespace

void define_inspect(Command program) {
  program.add_command("inspect", "Describe a key, signature, bundle or seal", "pqsign inspect release.pub")
      .is<InspectCommand>();
}

}  // namespace pqsign
