#pragma once

#include "cli/parser.h"

namespace pqsign {

// Runs the command that the arguments name, and gives its exit status. Throws Error.
int run_command_line(Words arguments);

// Each adds a command to the program. They are in cli/commands.
void define_keygen(Command program);
void define_sign(Command program);
void define_verify(Command program);
void define_prove(Command program);
void define_kem(Command program);
void define_bench(Command program);
void define_pubkey(Command program);
void define_inspect(Command program);
void define_devices(Command program);
void define_selftest(Command program);
void define_completions(Parser& parser);

}  // namespace pqsign
