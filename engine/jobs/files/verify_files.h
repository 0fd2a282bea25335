// Checks each file against a signature of its own.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

struct VerifyFiles {
  Trust trust;
  Mode mode;
  FileSelection files;
  SignaturePlace place;
};

Outcome run(Session& session, const JobSettings& settings, const VerifyFiles& request);

}  // namespace pqsign
