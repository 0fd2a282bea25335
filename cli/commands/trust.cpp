#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {
namespace {

constexpr Command trust_init_command = {
    .name = "init",
    .description = "Make a trust file",
    .examples = "pqsign trust init trust.json --name acme --threshold 2",
    .make = [](Options& options) { return job_action(options, "trust init", {}); },
};

constexpr Command trust_add_command = {
    .name = "add",
    .description = "Add a signer's key, or a time authority",
    .examples =
        "pqsign trust add trust.json alice alice.pub\n"
        "pqsign trust add trust.json --timestamps authority.crt",
    .make = [](Options& options) { return job_action(options, "trust add", {}); },
};

constexpr Command trust_revoke_command = {
    .name = "revoke",
    .description = "Withdraw a key for good",
    .examples = "pqsign trust revoke trust.json alice.pub --since 2026-01-31",
    .make = [](Options& options) { return job_action(options, "trust revoke", {.holds_secrets = true}); },
};

constexpr Command trust_remove_command = {
    .name = "remove",
    .description = "Take out a signer, or a time authority",
    .examples = "pqsign trust remove trust.json alice",
    .make = [](Options& options) { return job_action(options, "trust remove", {}); },
};

constexpr Command trust_set_command = {
    .name = "set",
    .description = "Change the threshold, a pair or the expiry",
    .examples = "pqsign trust set trust.json --threshold 3 --expires 52w",
    .make = [](Options& options) { return job_action(options, "trust set", {}); },
};

constexpr Command trust_update_command = {
    .name = "update",
    .description = "Replace a trust file with its signed successor",
    .examples = "pqsign trust update trust.json new.json --bundle new.dsse.json",
    .make = [](Options& options) { return job_action(options, "trust update", {}); },
};

constexpr Command trust_show_command = {
    .name = "show",
    .description = "Describe a trust file",
    .examples = "pqsign trust show trust.json",
    .make = [](Options& options) { return job_action(options, "trust show", {}); },
};

constexpr std::array trust_commands = {&trust_init_command,   &trust_add_command, &trust_revoke_command,
                                       &trust_remove_command, &trust_set_command, &trust_show_command,
                                       &trust_update_command};

}  // namespace

constexpr Command trust_command = {
    .name = "trust",
    .description = "Keep the file that says whom to trust",
    .examples = "pqsign trust init trust.json --name acme --threshold 2",
    .commands = trust_commands,
};

}  // namespace pqsign
