#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/options.h"
#include "cli/process.h"
#include "engine/jobs/keygen.h"

namespace pqsign {
namespace {

class PubkeyCommand {
 public:
  void define(Command command) {
    add_signing_keys(command, request_.keys);
    add_choice(command, {"--format", "FORM", "pem (the default), ssh or jwk"}, {"pem", "ssh", "jwk"}, request_.form);
  }

  int run() const {
    forbid_core_dumps();
    pqsign::run(Console().environment(), request_);
    return EXIT_SUCCESS;
  }

 private:
  ExportPublicKeys request_;
};

}  // namespace

void define_pubkey(Command program) {
  program.add_command("pubkey", "Print the public half of a key", "pqsign pubkey -k release.key").is<PubkeyCommand>();
}

}  // namespace pqsign
