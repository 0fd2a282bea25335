// The commands, and what each is made with.
#pragma once

#include "cli/console.h"
#include "cli/options.h"
#include "cli/process.h"
#include "cli/summary.h"

namespace pqsign {

// Runs the command that the arguments name, and gives its exit status. Throws Error.
int run_command_line(Words arguments);

// Each adds a command to the program.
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
