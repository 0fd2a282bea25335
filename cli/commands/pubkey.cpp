#include "cli/commands/commands.h"
#include "engine/jobs/keygen.h"

namespace pqsign {

void define_pubkey(Command program) {
  Command command = program.add_command("pubkey", "Print the public half of a key", "pqsign pubkey -k release.key");
  auto& request = command.keep<ExportPublicKeys>();
  add_signing_keys(command, request.keys);
  add_choice(command, {"--format", "FORM", "pem (the default), ssh or jwk"}, {"pem", "ssh", "jwk"}, request.form);
  command.runs([&] {
    forbid_core_dumps();
    run(Console().environment(), request);
    return EXIT_SUCCESS;
  });
}

}  // namespace pqsign
