// SHAKE and SHA-3 (FIPS 202) on one message.
#pragma once

#include <array>

#include "engine/core/base/bytes.h"
#include "engine/core/hashes/keccak/permutation.h"

namespace pqsign::keccak {

using State = std::array<uint64_t, state_words>;

void permute(State& state);

// Absorb any number of times, then squeeze any number of times.
class Sponge {
 public:
  Sponge(size_t rate, uint8_t suffix) : rate_(rate), suffix_(suffix) {}

  Sponge& absorb(ByteView bytes);
  void squeeze(ByteSpan out);

  // In place of squeezing: the whole state, which begins with the first block of output.
  ByteView finish();

  template <size_t N>
  std::array<uint8_t, N> squeeze() {
    std::array<uint8_t, N> out;
    squeeze(out);
    return out;
  }

 private:
  uint8_t* state_bytes() { return reinterpret_cast<uint8_t*>(state_.data()); }

  State state_{};
  size_t rate_;
  size_t position_ = 0;
  uint8_t suffix_;
  bool squeezing_ = false;
};

inline Sponge shake128() { return {shake128_rate, shake_suffix}; }
inline Sponge shake256() { return {shake256_rate, shake_suffix}; }
inline Sponge sha3_256() { return {shake256_rate, sha3_suffix}; }
inline Sponge sha3_512() { return {sha3_512_rate, sha3_suffix}; }

}  // namespace pqsign::keccak
