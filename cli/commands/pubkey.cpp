#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/process.h"
#include "engine/jobs/keys/keygen.h"
#include "engine/jobs/requests/common_options.h"
#include "formats/keys/openssh.h"

namespace pqsign {
namespace {

class PubkeyAction final : public Action {
 public:
  explicit PubkeyAction(Options& options) {
    describe_signing_keys(options, job_.keys);
    options.list({"-p,--public-key", "KEY", "Or a certificate, or a public key in any form"}, job_.public_keys)
        .excludes({"--key", "--passphrase", "--pin", "--key-timeout"});
    options.choice({"--format", "FORM", "pem (the default), ssh or jwk"}, {"pem", "ssh", "jwk"}, job_.form);
    options.text({"--ssh-key-type", "NAME", "For ssh: the name to write for the key's type"}, job_.ssh_key_type)
        .one_of({ssh_key_types.begin(), ssh_key_types.end()});

    options.also_check([this, &options] {
      if (job_.keys.sources.empty() && job_.public_keys.empty())
        options.refuse("{--key} or {--public-key} is required");
      if (!job_.ssh_key_type.empty() && job_.form != ExportPublicKeys::Form::Ssh) {
        options.refuse("{--ssh-key-type} needs {--format} ssh");
      }
    });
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
