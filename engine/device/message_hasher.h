// Finishes MessageHashes: reads each message as seldom as its schemes allow, and computes what several hashes have in
// common once.
#pragma once

#include <memory>
#include <optional>

#include "engine/core/hashes/keccak/lane_hasher.h"
#include "engine/core/scheme/message.h"

namespace pqsign {

// Messages that arrive in pieces, such as files. Several are open at once, each in a lane below keccak::max_lanes, from
// start() to finish(). An exception from any call ends them all, so a source that cannot read one message notes that,
// ends the message early, and afterwards leaves its hashes unused.
class MessageSource {
 public:
  // Puts the next message into the lane, and gives its unfinished hashes, which may be of any keys and algorithms.
  // With no hashes the message is still read once. Nothing if no message is left.
  virtual std::optional<std::span<MessageHash>> start(int lane) = 0;

  // The next piece of the lane's message, valid until the next call for that lane. Empty at the end.
  virtual ByteView read(int lane) = 0;

  // After the end, goes back to the start of the same bytes. It is called only if needs_rewinding() of the hashes.
  virtual void rewind(int lane) = 0;

  // The message's hashes are finished.
  virtual void finish(int lane) = 0;

 protected:
  ~MessageSource() = default;
};

// For one thread. Its buffers are reused.
class MessageHasher {
 public:
  explicit MessageHasher(const keccak::Absorber& absorber);
  MessageHasher(MessageHasher&&) noexcept;
  ~MessageHasher();

  void hash(MessageSource& source);

  // One text in memory: `parts`, one after another. Hashes that are already finished are passed over.
  void hash(std::span<MessageHash> hashes, std::span<const ByteView> parts);

  // Many texts in memory. Hashes share their work where their `parts` are the same span.
  struct Text {
    MessageHash* hash;
    std::span<const ByteView> parts;
  };
  void hash(std::span<const Text> texts);

 private:
  struct Buffers;

  const keccak::Absorber& absorber_;
  std::unique_ptr<Buffers> buffers_;
};

}  // namespace pqsign
