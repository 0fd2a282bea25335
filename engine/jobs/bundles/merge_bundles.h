// Joins copies of one bundle that different keys have signed. It verifies nothing, and so needs no key.
#pragma once

#include "engine/jobs/run/job.h"

namespace pqsign {

struct MergeBundles {
  std::vector<std::string> copies;  // at least one
  std::string output;               // which may be one of them
};

Outcome run(Session& session, const JobSettings& settings, const MergeBundles& request);

}  // namespace pqsign
