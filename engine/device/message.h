// Messages on their way to a back end, whatever the scheme.
#pragma once

#include "engine/core/batch.h"
#include "engine/schemes/falcon/message.h"
#include "engine/schemes/mldsa/message.h"

namespace pqsign {

// A message as a batch carries it: `header` followed by `body`.
struct Message {
  MessageForm form;
  ByteView header;
  ByteView body;
};

// What an algorithm signs of an ML-DSA header. Falcon has no modes, so only the plain header may be offered to it.
ByteView header_for(const Algorithm& algorithm, ByteView header);

// A message that is hashed ahead of its batch, by SHAKE256 of a prefix, the header and the body. ML-DSA's prefix is the
// key's tr. Falcon's is the salt of one signature, so its hash serves no other.
class MessageHash {
 public:
  // To check `signature`, which could be the algorithm's, or to make one if that is empty. Throws Error if there is no
  // randomness for a salt.
  MessageHash(const Algorithm& algorithm, const mldsa::Hash& tr, ByteView signature);

  static size_t size(const Algorithm& algorithm) { return algorithm.salted() ? falcon::hashed_size : mldsa::hash_size; }

  const Algorithm& algorithm() const { return *algorithm_; }

  // These two serve until finish().
  ByteView prefix() const {
    return ByteView(bytes_).first(algorithm_->salted() ? falcon::salt_size : mldsa::hash_size);
  }
  keccak::Sponge start(ByteView header) const {
    return keccak::shake256().absorb(prefix()).absorb(header_for(*algorithm_, header));
  }

  // Takes the state that begins with the output.
  void finish(ByteView state);

  Message message() const { return {MessageForm::Hashed, {}, ByteView(bytes_).first(size(*algorithm_))}; }

 private:
  const Algorithm* algorithm_;
  std::array<uint8_t, falcon::hashed_size> bytes_;
};

}  // namespace pqsign
