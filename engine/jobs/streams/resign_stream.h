// Moves a signed stream to another key: verifies each line, and signs what it has verified.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

// A line that fails, or that the new key has signed already, goes to the output as it is.
struct ResignStream {
  SigningKeySources keys;  // one
  Trust earlier_signers;
  Mode mode;
  StreamSelection stream;
  std::string output = "-";  // which may be the stream itself
  bool in_list = false;      // the signatures are in `output`, and are replaced there
};

Outcome run(Session& session, const JobSettings& settings, const ResignStream& request);

}  // namespace pqsign
