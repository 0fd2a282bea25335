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
  KeyList signers;                       // those that did
  std::vector<Failure> objections;       // of the policy
  std::vector<std::string_view> names;   // of the signers in a trust file who count

  const KnownKey* key() const { return signers.empty() ? nullptr : signers.front(); }
};

JudgedCheckpoint judge_checkpoint(Session& session, const DsseEnvelope& envelope, const CheckpointRules& rules);

struct Seal {
  // Signed by a trusted key, and in its place after the good one before it.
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
  std::string began;                          // when the first of those was made
  std::optional<Checkpoint> last;             // of those
  std::string last_envelope;                  // its line
  KeyList last_signers;                       // its trusted signers
  std::vector<std::string_view> last_names;   // theirs in a trust file
  std::map<size_t, BadCheckpoints> bad;       // by how many good checkpoints precede each
  std::vector<Failure> objections;            // of the policy, to the first good checkpoint that it does not accept
  bool awaits_cover = false;                  // one more checkpoint that it accepts would lift those
  std::optional<uint64_t> unfinished_offset;  // of a last line that was not written whole
  bool lacks_line_end = false;                // after a last line that was

  uint64_t size() const { return last ? last->size : 0; }
  const DigestAlgorithm* digest() const { return last ? last->root.algorithm : nullptr; }
  bool is_blank() const { return checkpoints.empty() && bad.empty(); }
  bool is_closed() const { return last && last->state == Checkpoint::State::Closed; }
  bool has_ended() const { return last && last->ends_seal(); }
  DsseEnvelope open_last() const { return parse_envelope({last_envelope.begin(), last_envelope.end()}); }
  const BadCheckpoints* bad_before(size_t checkpoint) const;

  void add(uint64_t number, Checkpoint checkpoint, std::string_view envelope, KeyList signers);
};

// For a seal that ends in a gap, and for one that has an `unfinished_offset`.
Failure gap_failure(const Checkpoint& gap);
Failure unfinished_seal_failure();

// A sealer that finds its log changed goes on with what is there, so the next generation vouches for nothing.
std::optional<Failure> failure_after_gap(const Checkpoint& checkpoint);

// Checks the signatures on all cores. Without `rules` it takes every checkpoint's word. Throws Error if the file is no
// seal at all.
//
// A checkpoint that a revocation has left with no signers, or with too few, is no failure if a later, trusted one
// covers its lines. The next generation's can cover a whole seal, by naming its last checkpoint as `successor` does.
Seal read_seal(Job& job, File file, const CheckpointRules* rules, const Generation* successor = nullptr);

// Begins the job, and reads the seal. Empty, once the ledger has been told, if that or the log does not exist.
std::optional<Seal> read_seal_of(Job& job, const std::string& log, const std::string& seal,
                                 const CheckpointRules* rules);

}  // namespace pqsign
