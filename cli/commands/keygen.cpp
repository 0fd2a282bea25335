#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {

constexpr Command keygen_command = {
    .name = "keygen",
    .description = "Make a key pair",
    .examples = "pqsign keygen -o release",
    .make = [](Options& options) { return job_action(options, "keygen", {.holds_secrets = true}); },
};

}  // namespace pqsign
