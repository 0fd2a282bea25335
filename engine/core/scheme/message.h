// Messages on their way to a back end, whatever the scheme.
#pragma once

#include <memory>

#include "engine/core/scheme/batch.h"
#include "engine/core/scheme/message_rules.h"

namespace pqsign {

struct SignOptions {
  bool deterministic = false;
  bool self_check = true;
};

// Throws RequestError if the algorithm does not sign or lacks a mode that is asked for, and InputError if the context
// is too long. Whether a pre-hash is strong enough for the key is the caller's policy.
void check_framing(const Algorithm& algorithm, const Framing& framing);

// Throws RequestError, which names `mode` and gives the row's reason, unless it is offered.
void require_mode(const Algorithm& algorithm, const Offer& offer, std::string_view mode);

// Throws InputError unless could_be_signature().
void check_signature_form(const Algorithm& algorithm, ByteView signature);

// How a scheme frames a message: it signs `header`, then the message or, if there is a `digest`, that digest of it.
struct Frame {
  Frame(const Algorithm& algorithm, const Framing& framing);  // throws as check_framing() does

  Header header;
  const DigestAlgorithm* digest;
};

struct Message;

// What stands for a long message in a batch, for one key. A MessageHasher (engine/device) finishes it.
class MessageHash {
 public:
  // To check `signature`, or to make one with `options` if that is empty. The key must outlive this; the other
  // arguments need not. Signing needs no private key where the row offers an external mu, or where the key has a
  // whole_message_limit: this then only keeps a copy. Throws Error.
  MessageHash(const Key& key, const Framing& framing, ByteView signature = {}, SignOptions options = {});

  const Key& key() const { return *key_; }

  // How many more times the message must be read. The passes that follow a pre-hash read none of it.
  int passes_left() const;
  bool finished() const { return finished_; }

  // The finished hash, for a signer elsewhere. Throws RequestError unless the row offers an external mu.
  ByteView mu() const;

  // For a key with a whole_message_limit. The first throws InputError past it, and is for whoever reads the message to
  // call as early as it can. The second points into copy().
  void check_size(uint64_t message_size) const;
  Message unframed() const;

  // The rest is for MessageHasher and Batcher.

  // What a pass computes over its prefix and the message.
  struct Function {
    enum Kind { Shake256, Digest, Copy } kind;  // a scheme that takes only whole messages needs a copy
    const DigestAlgorithm* digest = nullptr;

    auto operator<=>(const Function&) const = default;
  };

  // Appends the prefix of the next pass.
  Function next_pass(SecretBytes& prefix) const;
  void finish_pass(ByteView output);
  void finish_pass(std::shared_ptr<const Bytes> copy);

  // What a batch carries, once the hash is finished. Hashes of one message share their copy().
  MessageForm form() const { return rules().hashed_size != 0 && !unframed_ ? MessageForm::Hashed : MessageForm::Whole; }
  ByteView bytes() const;
  const std::shared_ptr<const Bytes>& copy() const { return copy_; }

  // Notes that the hash is being signed. Throws RequestError if a signature chose it, or if it is single-use and spent.
  void spend() const;

  // Empty unless randomness, or the lack of it, went into the hash.
  std::optional<bool> deterministic() const { return deterministic_; }

 private:
  const MessageRules& rules() const { return *key_->algorithm->messages; }
  ByteSpan value() { return ByteSpan(value_).first(rules().hashed_size); }
  ByteView value() const { return ByteView(value_).first(rules().hashed_size); }

  const Key* key_;
  Frame frame_;
  std::span<const HashPass> passes_;  // those still to come
  std::array<uint8_t, max_hashed_size> value_{};
  std::shared_ptr<const Bytes> copy_;
  std::optional<bool> deterministic_;
  bool unframed_ = false;  // the header is then the bare context
  bool prehashed_ = false;
  bool finished_ = false;
  mutable bool spent_ = false;
};

// Throws RequestError unless the hash was made for this key.
void check_hash(const Key& key, const MessageHash& hash);

// Throws Error unless the algorithm takes an external mu, of this size.
void check_mu(const Algorithm& algorithm, ByteView mu);

// Whether a message with these hashes must be read more than once.
bool needs_rewinding(std::span<const MessageHash> hashes);

// A message in one of three forms. It only points to its bytes.
struct Message {
  // The bytes themselves, which the engine frames and pre-hashes.
  static Message whole(ByteView bytes, const Framing& framing = {}) { return {Kind::Whole, bytes, framing}; }
  // A hash that was made elsewhere, and that already covers any framing.
  static Message external_mu(ByteView mu) { return {Kind::ExternalMu, mu}; }
  // A finished hash, made for the key that it is added with.
  static Message hashed(const MessageHash& hash) { return {Kind::Hashed, {}, {}, &hash}; }

  enum class Kind { Whole, ExternalMu, Hashed } kind;
  ByteView bytes;
  Framing framing;
  const MessageHash* hash = nullptr;
};

}  // namespace pqsign
