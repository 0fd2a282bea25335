// The jobs on sealed logs. Their items are the log's lines. None throws: the listener hears of each failure, and the
// outcome counts it.
#pragma once

#include <chrono>

#include "engine/jobs/outcome.h"
#include "engine/jobs/request.h"
#include "engine/keys/policy.h"
#include "engine/keys/signer.h"

namespace pqsign {

struct SealedLog {
  StreamSelection log;
  std::string seal;
};

// Checks the earlier checkpoints, and then adds one for the lines that are new.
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

struct VerifySeal {
  Trust trust;
  Requirements requirements;  // of every checkpoint
  Mode mode;
  SealedLog files;
  bool allow_unsealed = false;  // lines after the last checkpoint
};

// Writes the proof that the last checkpoint covers a line. It checks no signature.
struct ProveLine {
  SealedLog files;
  uint64_t line = 0;  // from 1
  std::string output = "-";
};

struct VerifyProof {
  Trust trust;
  Requirements requirements;
  Mode mode;
  std::string proof;
};

Outcome run(const Environment& environment, const JobSettings& settings, const SealLog& request);
Outcome run(const Environment& environment, const JobSettings& settings, const VerifySeal& request);
Outcome run(const Environment& environment, const JobSettings& settings, const ProveLine& request);
Outcome run(const Environment& environment, const JobSettings& settings, const VerifyProof& request);

}  // namespace pqsign
