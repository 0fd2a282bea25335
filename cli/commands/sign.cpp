#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {

constexpr Command sign_command = {
    .name = "sign",
    .description = "Sign files or records",
    .examples =
        "pqsign sign -k my.key app.tgz                            # app.tgz.sig\n"
        "pqsign sign -k my.key --tree dist --bundle release.json  # a release\n"
        "pqsign sign -k my.key --batch files.txt                  # many files\n"
        "pqsign sign -k my.key --jsonl in.jsonl -o signed.jsonl   # records\n"
        "pqsign sign -k my.key --lines app.log --seal app.seal    # a log",
    .make = [](Options& options) { return job_action(options, "sign", {.has_json = true, .holds_secrets = true}); },
};

}  // namespace pqsign
