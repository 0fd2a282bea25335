#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {

constexpr Command merge_command = {
    .name = "merge",
    .description = "Join the signatures on copies of a bundle",
    .examples = "pqsign merge -o release.json alice.json bob.json",
    .make = [](Options& options) { return job_action(options, "merge", {}); },
};

}  // namespace pqsign
