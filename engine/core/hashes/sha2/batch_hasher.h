// The digests of many short messages. One at a time, libcrypto spends as long on its own calls as on the hashing.
#pragma once

#include "engine/core/hashes/digest.h"
#include "engine/core/hashes/sha2/kernels.h"

namespace pqsign::sha2 {

// For one thread, and for messages that are not secret.
class BatchHasher {
 public:
  // libcrypto does what `kernels` cannot, which is everything if that is null.
  BatchHasher(const DigestAlgorithm& algorithm, const Kernels* kernels);

  // Puts the digest of `prefix` followed by each message into `digests`, one after another.
  void hash(uint8_t prefix, std::span<const ByteView> messages, ByteSpan digests);

 private:
  static constexpr size_t most_blocks = 16;

  // Messages that have the same count of blocks, and wait for the lanes to fill.
  struct Group {
    size_t size = 0;
    std::array<size_t, widest_vector / sizeof(uint32_t)> members{};
  };

  struct Batch {
    uint8_t prefix;
    std::span<const ByteView> messages;
    ByteSpan digests;
  };

  template <class Word>
  void hash_in_groups(const Batch& batch);
  template <class Word>
  void hash_group(const Batch& batch, Group& group, size_t blocks);
  void hash_alone(const Batch& batch, size_t index);

  const DigestAlgorithm& algorithm_;
  const Kernel* kernel_ = nullptr;
  const uint64_t* start_ = nullptr;
  Hasher hasher_;
  std::array<Group, most_blocks> groups_;
  alignas(widest_vector) std::array<uint8_t, most_blocks * 16 * widest_vector> padded_{};
};

}  // namespace pqsign::sha2
