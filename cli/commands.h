// The commands. Each returns its exit status, or throws Error.
#pragma once

#include "cli/options.h"

namespace pqsign {

enum ExitStatus { Success = 0, Mismatch = 1, Trouble = 2, Incomplete = 3 };

ExitStatus keygen(const KeygenOptions& options);
ExitStatus pubkey(const KeyOptions& options);
ExitStatus sign(const JobOptions& options);
ExitStatus verify(const JobOptions& options);
ExitStatus encapsulate(const JobOptions& options);
ExitStatus decapsulate(const JobOptions& options);
ExitStatus inspect(const std::string& source, const OptionalText& passphrase, bool json);
ExitStatus list_devices(bool json);
ExitStatus selftest(const DeviceOptions& options);
ExitStatus bench(const BenchOptions& options);

// Parses the command line and runs its command.
ExitStatus run_command_line(int argc, const char* const* argv);

}  // namespace pqsign
