// The commands, each of which has a file here.
#pragma once

#include "cli/command.h"

namespace pqsign {

extern const Command keygen_command;
extern const Command sign_command;
extern const Command verify_command;
extern const Command trust_command;
extern const Command cert_command;
extern const Command merge_command;
extern const Command timestamp_command;
extern const Command prove_command;
extern const Command kem_command;
extern const Command bench_command;
extern const Command pubkey_command;
extern const Command inspect_command;
extern const Command devices_command;
extern const Command selftest_command;
extern const Command completions_command;

}  // namespace pqsign
