// Gives a time stamp to each signature in files that were signed earlier.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/stamps/stamper.h"

namespace pqsign {

// Each file is replaced whole, or else stays as it was.
struct StampFiles {
  StampService service;
  std::vector<std::string> files;
};

Outcome run(Session& session, const JobSettings& settings, const StampFiles& request);

}  // namespace pqsign
