// Gives each line of a stream a signature.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

struct SignStream {
  SigningKeySources keys;
  Mode mode;
  StreamSelection stream;
  std::string output = "-";
  bool signatures_alone = false;  // else a record is written back with its signature in it
};

Outcome run(Session& session, const JobSettings& settings, const SignStream& request);

}  // namespace pqsign
