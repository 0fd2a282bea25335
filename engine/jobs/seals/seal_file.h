// What a seal file says, before it is compared with the log.
#pragma once

#include "engine/jobs/run/job.h"
#include "formats/envelopes/seal/checkpoint.h"

namespace pqsign {

// How the checkpoints of a job are signed. Who must have signed them is the session's policy.
struct CheckpointRules {
  CheckpointRules(const Catalogue& catalogue, const Mode& mode)
      : row(envelope_for(catalogue.envelopes, mode.format, Subject::Seal)), framing(framing_of(mode)) {}

  const Envelope& row;
  Framing framing;
};

struct JudgedCheckpoint {
  std::optional<Checkpoint> checkpoint;  // empty unless a trusted key signed it
  const KnownKey* key = nullptr;         // of one that did
  std::vector<Failure> objections;       // of the policy
};

JudgedCheckpoint judge_checkpoint(Session& session, const DsseEnvelope& envelope, const CheckpointRules& rules);

struct Seal {
  // Signed by a trusted key, and larger than the good one before it.
  struct GoodCheckpoint {
    uint64_t number;  // its line in the seal file
    uint64_t size;
    Digest root;
    const KnownKey* key = nullptr;
  };

  // Lines of the seal file, one after another, that are no good checkpoints.
  struct BadCheckpoints {
    Failure first;
    uint64_t more = 0;

    Failure failure() const;
  };

  std::string name;
  std::vector<GoodCheckpoint> checkpoints;
  std::string last_envelope;                  // of the last of those
  std::map<size_t, BadCheckpoints> bad;       // by how many good checkpoints precede each
  std::vector<Failure> objections;            // of the policy, to the first good checkpoint that it does not accept
  std::optional<uint64_t> unfinished_offset;  // of a last line that lacks its LF

  uint64_t size() const { return checkpoints.empty() ? 0 : checkpoints.back().size; }
  const DigestAlgorithm* digest() const { return checkpoints.empty() ? nullptr : checkpoints.front().root.algorithm; }
  const BadCheckpoints* bad_before(size_t checkpoint) const;
};

// Checks the signatures on all cores. Without `rules` it takes every checkpoint's word. Throws Error if the file is no
// seal at all.
Seal read_seal(Job& job, File file, const CheckpointRules* rules);

// Begins the job, and reads the seal. Empty, once the ledger has been told, if that or the log does not exist.
std::optional<Seal> read_seal_of(Job& job, const std::string& log, const std::string& seal,
                                 const CheckpointRules* rules);

}  // namespace pqsign
