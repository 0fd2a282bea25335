// HashToPoint (Algorithm 3) for a batch on the host, in Keccak's lanes.
#pragma once

#include "engine/core/hashes/keccak/lane_hasher.h"
#include "engine/core/scheme/batch.h"
#include "engine/schemes/falcon/message.h"

namespace pqsign::falcon {

class Points {
 public:
  // sample() may write this many coefficients past the last.
  static constexpr int overrun = 3;

  // Item i has the salt at salts + i * stride, unless it brings its own.
  Points(const keccak::Absorber& absorber, const Batch& batch, const uint8_t* salts, size_t stride);
  ~Points();

  const uint8_t* salt(uint32_t item) const;

  // Writes coefficient i of the point of items[lane] to out[i * lanes + lane].
  void sample(std::span<const uint32_t> items, int16_t* out, size_t lanes) const;

 private:
  void sample_together(std::span<const uint32_t> items, int16_t* out, size_t lanes) const;

  const keccak::Absorber& absorber_;
  const Batch& batch_;
  const uint8_t* salts_;
  size_t stride_;
  std::vector<keccak::State> states_;
};

}  // namespace pqsign::falcon
