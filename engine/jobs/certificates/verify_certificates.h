// Checks the chain of each certificate in some files.
#pragma once

#include "engine/io/shard.h"
#include "engine/jobs/run/job.h"

namespace pqsign {

struct VerifyCertificates {
  Trust trust;  // which has authorities
  std::vector<std::string> files;
  Shard shard;
};

Outcome run(Session& session, const JobSettings& settings, const VerifyCertificates& request);

}  // namespace pqsign
