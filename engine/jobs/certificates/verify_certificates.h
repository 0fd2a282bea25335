// Checks the chain of each certificate in some files, or in a stream of records.
#pragma once

#include "engine/io/shard.h"
#include "engine/jobs/run/job.h"

namespace pqsign {

struct VerifyCertificates {
  Trust trust;  // which has authorities
  std::vector<std::string> files;
  OptionalPath records;  // in place of the files
  Shard shard;
};

Outcome run(Session& session, const JobSettings& settings, const VerifyCertificates& request);

}  // namespace pqsign
