// The jobs that make and recover shared secrets. Neither throws: the listener hears of each failure.
#pragma once

#include "engine/jobs/outcome.h"
#include "engine/jobs/request.h"
#include "engine/keys/key_files.h"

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

Outcome run(const Environment& environment, const JobSettings& settings, const Encapsulate& request);
Outcome run(const Environment& environment, const JobSettings& settings, const Decapsulate& request);

}  // namespace pqsign
