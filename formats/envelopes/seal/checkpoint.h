// The checkpoints of a seal file, each a DSSE envelope on a line, and the proof that one of them covers a line.
#pragma once

#include "formats/envelopes/dsse/dsse.h"

namespace pqsign {

// The first `size` lines of a log are the leaves of a Merkle tree with this root.
struct Checkpoint {
  uint64_t size = 0;
  Digest root;
  std::string created;
  Meta meta;
};

// Throws Error unless a checkpoint may have the digest of that name.
const DigestAlgorithm& tree_digest(std::string_view name);

bool is_checkpoint(const DsseEnvelope& envelope);

// Refuses another payload type. Failures are Errors.
Checkpoint parse_checkpoint(const DsseEnvelope& envelope);
DsseEnvelope unsigned_envelope(const Checkpoint& checkpoint);

// It points into the envelope.
struct OpenedCheckpoint {
  Opened opened;
  std::optional<Checkpoint> checkpoint;  // empty if the terms are unreadable
};

OpenedCheckpoint open_checkpoint(const DsseEnvelope& envelope, const Framing& framing);

// Whether any line of the text is a checkpoint, even one that is damaged or cut short.
bool holds_checkpoint(std::string_view text);

// Whether a sealer that was stopped in its first write could have left just this.
bool could_begin_seal(std::string_view text);

constexpr size_t longest_proven_line = size_t{64} << 20;
constexpr size_t largest_proof = size_t{256} << 20;

struct Proof {
  uint64_t line = 0;  // from 1
  SecretBytes message;
  std::vector<Digest> path;  // from the leaf up
  DsseEnvelope checkpoint;
};

// As against a bundle.
bool could_be_proof(std::string_view text);

// Failures are Errors.
Proof parse_proof(SecretBytes text);
TextBuffer write_proof(const Proof& proof);

}  // namespace pqsign
