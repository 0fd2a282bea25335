// The seam that decides where a private key is: a batch of prepared messages goes in, and signatures come out.
#pragma once

#include "engine/session/helper_batch.h"
#include "engine/session/session.h"

namespace pqsign {

// Signs with a session's keys, in memory or held by helpers. For one thread.
class Signer {
 public:
  explicit Signer(Session& session);

  // A hash that was made with a salt may be signed only once. So if a GPU fails, the items are made afresh for the CPU.
  enum class Attempt { First, Second };

  // Signs what `add_items` adds, which is about so many items. Throws Error if the job cannot go on.
  void sign(const Devices::Device& device, size_t expected_items, const std::function<void(Attempt)>& add_items);

  // These are for `add_items`. They throw Error, and add nothing, if this key cannot sign the message.
  Ticket add(const KnownKey& key, const Message& message);                          // which is copied
  Ticket add(const KnownKey& key, const SignedText& text, const Framing& framing);  // which is hashed where it lies

  // It lasts until the next sign(). Throws Error if this item alone has failed, and FatalError if its key can sign no
  // more.
  ByteView signature(Ticket ticket) const;

  // An unfinished hash of the text, for this key. Throws Error if the key cannot sign one of that size.
  MessageHash begin_hash(const KnownKey& key, const SignedText& text, const Framing& framing) const;

  // All of that for one text. `finished` is what begin_hash() gave, if the caller has hashed the text itself.
  Bytes sign_alone(const KnownKey& key, const SignedText& text, const Framing& framing,
                   const MessageHash* finished = nullptr);

 private:
  static constexpr uint32_t first_helper_group = uint32_t{1} << 31;  // the batcher has one group for each algorithm

  void attempt(const Devices::Device& device, size_t expected_items, const std::function<void()>& add_items);

  Devices& devices_;
  const SignOptions options_;
  const Pool<Batcher>::Loan local_;
  std::deque<HelperBatch> held_;
};

// Throws Error if the mode cannot be had where these keys are held.
void check_signers(const Mode& mode, const PrivateKeys& keys);

}  // namespace pqsign
