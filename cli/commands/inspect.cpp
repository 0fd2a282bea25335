#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {

constexpr Command inspect_command = {
    .name = "inspect",
    .description = "Describe a key, signature, bundle or seal",
    .examples = "pqsign inspect release.pub",
    .make =
        [](Options& options) {
          return job_action(options, "inspect",
                            {.holds_secrets = true, .failures = VerdictPrinter::Failures::AreResults});
        },
};

}  // namespace pqsign
