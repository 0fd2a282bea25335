// What, besides an item's bytes, goes into its signature.
#pragma once

#include "cli/keyring.h"
#include "engine/device/batcher.h"
#include "formats/lists/record.h"

namespace pqsign {

class Mode {
 public:
  // Throws if the options cannot be had with these keys.
  Mode(const JobOptions& options, const Keyring& keys);

  // The same for a post-quantum key of this algorithm.
  void check(const Algorithm& algorithm) const;

  const DigestAlgorithm* prehash() const { return prehash_; }
  SignOptions sign_options() const { return {options_.deterministic, !options_.no_self_check}; }

  // For an item that may bring its own context. Throws if it may not.
  Framing framing(std::optional<ByteView> own_context) const;

  // Finishes each hash with `first` followed by `second`, for the signatures on a bundle or a checksum list.
  void hash(const keccak::Absorber& absorber, std::span<MessageHash* const> hashes, ByteView first,
            ByteView second) const;

  bool external_mu() const { return options_.external_mu; }

 private:
  const JobOptions& options_;
  const DigestAlgorithm* prehash_;
};

// Turns the lines of a stream into records, and those into messages. One for each thread.
class RecordReader {
 public:
  RecordReader(const JobOptions& options, const Mode& mode);

  // With --lines, the line itself is the record's message. Throws Error.
  const Record& parse(std::string_view line);
  std::string_view id() const { return parser_.id(); }

  // It lasts until the next call. Throws Error.
  Message message(const Record& record);

 private:
  const Mode& mode_;
  const bool whole_lines_;
  RecordParser parser_;
  Record line_;
};

}  // namespace pqsign
