// Checks the checkpoints of a seal, and then adds one for the lines of its log that are new.
#pragma once

#include <chrono>

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

struct SealLog {
  SigningKeySources keys;
  Trust earlier_signers;  // besides `keys`
  Mode mode;
  SealedLog files;
  Meta meta;
  const DigestAlgorithm* digest = nullptr;  // by default the seal's, or for a new seal one as strong as the keys
  std::optional<int64_t> created;           // in seconds since 1970; by default, when each checkpoint is made

  // If set, the job goes on until the log is rotated or it is cancelled, with at least this time between checkpoints.
  std::optional<std::chrono::duration<double>> follow_every;
};

Outcome run(Session& session, const JobSettings& settings, const SealLog& request);

}  // namespace pqsign
