// The checkpoints of a seal file, each a DSSE envelope on a line, and the proof that one of them covers a line.
#pragma once

#include "formats/envelopes/dsse/dsse.h"

namespace pqsign {

// The place of a seal among those of a log that rotates. It is the same in all of the seal's checkpoints.
struct Generation {
  // The checkpoint that ended the generation before.
  struct Link {
    Digest hash;  // of its payload
    std::string created;
    bool is_gap = false;

    bool operator==(const Link&) const = default;
  };

  std::string log;  // its name, without a directory
  uint64_t number = 1;
  std::optional<Link> previous;  // in every generation but the first

  bool operator==(const Generation&) const = default;
};

// The first `size` lines of a log are the leaves of a Merkle tree with this root.
struct Checkpoint {
  enum class State {
    Open,
    Absent,  // the log of this generation has not been created yet
    Closed,  // the log has no more, and its last line counts with or without an LF
    Gap,     // the log was gone or changed before it could be closed
  };

  // Where the next sealer is to look for the log. They are hints, on which no verdict depends.
  struct Bookmark {
    std::string file;     // the identity of the log's file
    std::string rotated;  // the mark of the newest rotated log that needs no more sealing, if there is one
    std::string seals;    // the identity of the directory of seals; where that is another, all has been copied

    bool operator==(const Bookmark&) const = default;
  };

  uint64_t size = 0;
  Digest root;
  std::string created;
  Meta meta;
  State state = State::Open;
  uint64_t bytes = 0;  // of a closed log
  std::optional<Generation> generation;
  Bookmark bookmark;  // of a generation

  bool ends_seal() const { return state == State::Closed || state == State::Gap; }
};

std::string_view name_of(Checkpoint::State state);

// Throws Error unless a checkpoint may have the digest of that name.
const DigestAlgorithm& tree_digest(std::string_view name);

bool is_checkpoint(const DsseEnvelope& envelope);

// Refuses another payload type. Failures are Errors.
Checkpoint parse_checkpoint(const DsseEnvelope& envelope);
DsseEnvelope unsigned_envelope(const Checkpoint& checkpoint);

// What the checkpoints of the next generation will say of this one.
Generation::Link link_to(const DsseEnvelope& envelope);

// The members of the payload. `inspect` shows the same.
void write_members(JsonWriter& json, const Checkpoint& checkpoint);

Terms terms_of(const Checkpoint& checkpoint);

// It points into the envelope.
struct OpenedCheckpoint {
  Opened opened;
  std::optional<Checkpoint> checkpoint;  // empty if the terms are unreadable
};

OpenedCheckpoint open_checkpoint(const DsseEnvelope& envelope, const Framing& framing);

// Whether any line of the text is a checkpoint, even one that is damaged or cut short.
bool holds_checkpoint(std::string_view text);

// Whether a sealer that was stopped in its first write could have left just this. A power cut may leave zeros.
bool could_begin_seal(std::string_view text);

// Whether this last line of a seal is what a write that was cut short leaves, as against a whole envelope, good or bad.
// Throws Error if it is several checkpoints that have lost the LFs between them.
bool is_unfinished_checkpoint(std::string_view line, bool has_line_end);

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
