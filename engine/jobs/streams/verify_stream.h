// Checks the signature of each line of a stream.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

struct VerifyStream {
  Trust trust;
  Mode mode;
  StreamSelection stream;
  OptionalPath signatures;  // a list; else each line holds its own
};

Outcome run(Session& session, const JobSettings& settings, const VerifyStream& request);

}  // namespace pqsign
