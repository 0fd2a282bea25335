// Replaces a trust file with its successor, if the signers of both have vouched for that.
#pragma once

#include "engine/jobs/run/job.h"

namespace pqsign {

struct UpdateTrust {
  std::string file;
  std::string successor;
  std::string bundle;  // of the successor alone
};

Outcome run(Session& session, const JobSettings& settings, const UpdateTrust& request);

}  // namespace pqsign
