// The jobs that make and recover shared secrets.
#pragma once

#include "engine/jobs/run/job.h"

namespace pqsign {

struct Encapsulate {
  Sources public_keys;
  uint64_t count = 1;  // for each key
  std::string output = "-";
};

struct Decapsulate {
  PrivateKeySources keys;
  std::string records;
  std::string output = "-";
};

Outcome run(Session& session, const JobSettings& settings, const Encapsulate& request);
Outcome run(Session& session, const JobSettings& settings, const Decapsulate& request);

}  // namespace pqsign
