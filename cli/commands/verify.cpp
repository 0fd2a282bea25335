#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {

constexpr Command verify_command = {
    .name = "verify",
    .description = "Verify files or records",
    .examples =
        "pqsign verify -p my.pub app.tgz                            # by app.tgz.sig\n"
        "pqsign verify -p my.pub --tree dist --bundle release.json  # a release\n"
        "pqsign verify -p my.pub --sums SHA256SUMS                  # a checksum list\n"
        "pqsign verify -p my.pub --jsonl signed.jsonl               # records\n"
        "pqsign verify -p my.pub --lines app.log --seal app.seal    # a log",
    .make =
        [](Options& options) {
          return job_action(options, "verify", {.has_json = true, .failures = VerdictPrinter::Failures::AreResults});
        },
};

}  // namespace pqsign
