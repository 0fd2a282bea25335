// Makes an authority's next revocation list.
#pragma once

#include "engine/jobs/run/job.h"
#include "formats/text/time.h"

namespace pqsign {

struct MakeRevocationList {
  SigningKeySources keys;
  std::string certificate;
  std::vector<std::string> serials;  // files of those to add
  OptionalPath previous;
  When expires;
  std::string output = "-";
};

Outcome run(Session& session, const JobSettings& settings, const MakeRevocationList& request);

}  // namespace pqsign
