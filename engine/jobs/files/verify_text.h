// Checks a text in a clear signature, and writes out what was signed.
#pragma once

#include "engine/jobs/run/job.h"

namespace pqsign {

struct VerifyText {
  Trust trust;
  Mode mode;
  std::string file;
  OptionalPath output;  // it is written only if the text is accepted
};

Outcome run(Session& session, const JobSettings& settings, const VerifyText& request);

}  // namespace pqsign
