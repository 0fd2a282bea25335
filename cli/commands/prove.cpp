#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {

constexpr Command prove_command = {
    .name = "prove",
    .description = "Prove one line of a sealed log",
    .examples = "pqsign prove --lines app.log --seal app.seal --line 12",
    .make = [](Options& options) { return job_action(options, "prove", {}); },
};

}  // namespace pqsign
