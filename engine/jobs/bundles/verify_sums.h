// Checks a checksum list that has a signature of its own, and the files that it lists.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

// The files are chosen as for a bundle.
struct VerifySums {
  Trust trust;
  Mode mode;
  FileSelection files;
  Allowances allowances;
  std::string sums;
  OptionalPath signature;  // by default, beside the list
};

Outcome run(Session& session, const JobSettings& settings, const VerifySums& request);

}  // namespace pqsign
