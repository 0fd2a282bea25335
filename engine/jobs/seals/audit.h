// Checks the whole history of a log that rotates. The items are the logs, each of which must be one generation.
#pragma once

#include "engine/jobs/run/job.h"

namespace pqsign {

struct AuditLogs {
  Trust trust;  // for every checkpoint
  Mode mode;
  std::string directory;  // of the seals
  std::vector<std::string> logs;
  OptionalPath root;
  bool allow_unsealed = false;   // lines after the last checkpoint of the newest generation
  std::optional<int64_t> since;  // a generation that ended before this may have lost its log or its seal
};

Outcome run(Session& session, const JobSettings& settings, const AuditLogs& request);

}  // namespace pqsign
