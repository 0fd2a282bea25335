// Checks a log against its seal. The items are the log's lines.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

struct VerifySeal {
  Trust trust;  // for every checkpoint
  Mode mode;
  SealedLog files;
  bool allow_unsealed = false;  // lines after the last checkpoint
};

Outcome run(Session& session, const JobSettings& settings, const VerifySeal& request);

}  // namespace pqsign
