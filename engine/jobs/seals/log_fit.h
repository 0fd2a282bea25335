// Tells which of many seals a log could belong to, in one reading of it.
#pragma once

#include "engine/jobs/seals/history.h"

namespace pqsign {

struct LogFits {
  struct Fit {
    size_t seal;                     // its index
    uint64_t agreed_lines;           // that are as sealed, from the first on
    std::optional<Failure> failure;  // why it is not that seal's log, which it only resembles
  };

  std::vector<Fit> fits;  // in the order of the seals; one that has no line in common with the log is left out
  uint64_t lines = 0;     // with one that lacks its LF
  uint64_t bytes = 0;
  bool looks_compressed = false;

  const Fit* fit_of(size_t seal) const;
  bool is_log_of(size_t seal) const { return fit_of(seal) != nullptr && !fit_of(seal)->failure; }
};

// The log of an open seal may have more lines than it covers. Throws Error.
LogFits fit_log(Job& job, const File& log, std::span<const Seal> seals, const DigestAlgorithm& digest);

// For a log that resembles no seal.
Failure unsealed_log_failure(const LogFits& log);

}  // namespace pqsign
