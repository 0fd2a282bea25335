#include "cli/commands/commands.h"
#include "cli/job_action.h"

namespace pqsign {
namespace {

constexpr Command encaps_command = {
    .name = "encaps",
    .description = "Make secrets, and their ciphertexts for a public key",
    .examples = "pqsign kem encaps -p peer.pub --count 1000 -o sent.jsonl",
    .make = [](Options& options) { return job_action(options, "kem encaps", {.holds_secrets = true}); },
};

constexpr Command decaps_command = {
    .name = "decaps",
    .description = "Recover the secrets of ciphertexts",
    .examples = "pqsign kem decaps -k peer.key --jsonl received.jsonl",
    .make = [](Options& options) { return job_action(options, "kem decaps", {.holds_secrets = true}); },
};

constexpr std::array kem_commands = {&encaps_command, &decaps_command};

}  // namespace

constexpr Command kem_command = {
    .name = "kem",
    .description = "Encapsulate or decapsulate shared secrets",
    .examples = "pqsign kem encaps -p peer.pub",
    .commands = kem_commands,
};

}  // namespace pqsign
