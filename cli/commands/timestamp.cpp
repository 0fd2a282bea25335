#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {

constexpr Command timestamp_command = {
    .name = "timestamp",
    .description = "Have signatures stamped by a time authority",
    .examples = "pqsign timestamp --timestamp http://tsa.example release.json",
    .make = [](Options& options) { return job_action(options, "timestamp", {}); },
};

}  // namespace pqsign
