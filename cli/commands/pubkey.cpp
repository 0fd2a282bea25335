#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/process.h"
#include "engine/jobs/keys/keygen.h"
#include "engine/jobs/requests/common_options.h"

namespace pqsign {
namespace {

class PubkeyAction final : public Action {
 public:
  explicit PubkeyAction(Options& options) {
    describe_signing_keys(options, job_.keys);
    options.choice({"--format", "FORM", "pem (the default), ssh or jwk"}, {"pem", "ssh", "jwk"}, job_.form);
  }

  int run() override {
    forbid_core_dumps();
    Console console;
    Session session(console.environment(), {});
    pqsign::run(session, job_);
    return EXIT_SUCCESS;
  }

 private:
  ExportPublicKeys job_;
};

}  // namespace

constexpr Command pubkey_command = {
    .name = "pubkey",
    .description = "Print the public half of a key",
    .examples = "pqsign pubkey -k release.key",
    .make = make_action<PubkeyAction>,
};

}  // namespace pqsign
