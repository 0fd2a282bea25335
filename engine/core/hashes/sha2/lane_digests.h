// SHA-2 of many messages of any lengths, several at a time in the lanes of one core.
#pragma once

#include <optional>

#include "engine/core/hashes/digest.h"
#include "engine/core/hashes/keccak/lane_hasher.h"
#include "engine/core/hashes/sha2/kernels.h"

namespace pqsign::sha2 {

// For messages that are not secret.
class LaneDigests {
 public:
  // Nothing if the algorithm has no kernel there, or `kernels` is null.
  static std::optional<LaneDigests> find(const DigestAlgorithm& algorithm, const Kernels* kernels);

  const DigestAlgorithm& algorithm() const { return *algorithm_; }
  size_t lanes() const { return kernel_->lanes; }

  // So many lanes must be busy to outrun libcrypto on this CPU. It may be more than there are.
  size_t lanes_that_pay() const;

  // Lanes are numbered below max_lanes, and each message's finish() is given its digest.
  void hash(keccak::Messages& messages) const;

 private:
  LaneDigests(const DigestAlgorithm& algorithm, const Kernel& kernel, const uint64_t* start)
      : algorithm_(&algorithm), kernel_(&kernel), start_(start) {}

  bool has_short_words() const { return algorithm_->size == 8 * sizeof(uint32_t); }

  const DigestAlgorithm* algorithm_;
  const Kernel* kernel_;
  const uint64_t* start_;
};

}  // namespace pqsign::sha2
