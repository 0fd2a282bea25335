// Makes and checks the proof that a checkpoint covers one line.
#pragma once

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

// By the last checkpoint. It checks no signature.
struct ProveLine {
  SealedLog files;
  OptionalPath directory;  // in place of files.seal: the log's generation is found by its content
  uint64_t line = 1;
  std::string output = "-";
};

struct VerifyProof {
  Trust trust;
  Mode mode;
  std::string proof;
};

Outcome run(Session& session, const JobSettings& settings, const ProveLine& request);
Outcome run(Session& session, const JobSettings& settings, const VerifyProof& request);

}  // namespace pqsign
