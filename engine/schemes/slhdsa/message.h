// PRF_msg and H_msg (FIPS 205, section 11), the two passes over a message. They run on the host for every back end.
#pragma once

#include "engine/core/scheme/batch.h"
#include "engine/core/scheme/message_rules.h"
#include "engine/schemes/slhdsa/hashed_message.h"

namespace pqsign::slhdsa {

// The hash that a SHA2 set uses for everything but F and PRF.
const DigestAlgorithm& sha2_of(const Parameters& p);

// Hashes the messages of a batch that came whole, and unpacks those that came hashed.
class BatchMessages {
 public:
  explicit BatchMessages(const Batch& batch) : batch_(batch), p_(Parameters::of(batch.algorithm.set)) {}

  // Each array is the whole batch's.
  HashedMessage to_sign(size_t index, ByteView randomness);
  HashedMessage to_verify(size_t index, ByteView signatures);

 private:
  ByteView hash_after_prefix(ByteView message);
  HashedMessage second_pass(ByteView public_key, ByteView message, ByteSpan value);

  const Batch& batch_;
  const Parameters p_;
  SecretBytes prefix_;
  Hasher hasher_;
  std::array<uint8_t, 64> output_{};
};

// False if the message came hashed for some other signature.
bool has_randomizer_of(const Parameters& p, const HashedMessage& message, ByteView signature);

}  // namespace pqsign::slhdsa
