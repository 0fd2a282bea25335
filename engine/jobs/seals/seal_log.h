// Checks the checkpoints of a seal, and then adds one for the lines of its log that are new.
#pragma once

#include <chrono>

#include "engine/jobs/run/job.h"
#include "engine/jobs/run/selection.h"

namespace pqsign {

struct SealLog {
  using Seconds = std::chrono::duration<double>;

  SigningKeySources keys;
  Trust earlier_signers;  // besides `keys`
  Mode mode;
  SealedLog files;
  OptionalPath directory;  // in place of files.seal: it gets a seal for each generation of the log
  OptionalPath old_logs;   // a directory to which rotation moves logs
  OptionalPath copy;       // files.log is a stream, which is appended to this log
  Meta meta;
  const DigestAlgorithm* digest = nullptr;  // by default the seal's, or for a new seal one as strong as the keys
  std::optional<int64_t> created;           // in seconds since 1970; by default, when each checkpoint is made

  // If set, the job goes on until it is cancelled, with at least this time between checkpoints. The end of the stream
  // ends it too, and so does a rotation if there is no directory.
  std::optional<Seconds> follow_every;

  // How long a rotated log must be quiet, if it may still have a writer, before it is closed.
  Seconds linger{5};
};

Outcome run(Session& session, const JobSettings& settings, const SealLog& request);

}  // namespace pqsign
