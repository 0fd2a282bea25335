#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {

constexpr Command pubkey_command = {
    .name = "pubkey",
    .description = "Print the public half of a key",
    .examples = "pqsign pubkey -k release.key",
    .make =
        [](Options& options) {
          return job_action(options, "pubkey",
                            {.holds_secrets = true, .failures = VerdictPrinter::Failures::AreResults});
        },
};

}  // namespace pqsign
