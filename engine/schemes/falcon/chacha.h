// The key stream of ChaCha20 (RFC 8439) with a zero nonce, which feeds SamplerZ.
#pragma once

#include <cstdint>

#include "engine/core/base/compiler.h"

namespace pqsign::falcon {

constexpr int block_words = 16;

// A type L supplies UnsignedVec, which holds `width` 32-bit words, and rotate_words<n>.
struct OneWord {
  using UnsignedVec = uint32_t;
  static constexpr int width = 1;

  template <int N>
  PQ_INLINE static uint32_t rotate_words(uint32_t a) {
    return a << N | a >> (32 - N);
  }
};

template <class L>
class ChaCha {
  using Words = typename L::UnsignedVec;

 public:
  PQ_INLINE void start(const uint8_t* key, uint32_t first_block = 0) {
    PQ_UNROLL
    for (int w = 0; w < 8; ++w, key += 4) key_[w] = key[0] | key[1] << 8 | key[2] << 16 | uint32_t{key[3]} << 24;
    counter_ = first_block;
  }

  // The next block in each lane.
  PQ_INLINE void next(Words* x) {
    uint32_t counters[L::width];
    PQ_UNROLL
    for (uint32_t& counter : counters) counter = counter_++;
    Words input[block_words] = {Words{} + 0x61707865U, Words{} + 0x3320646eU, Words{} + 0x79622d32U,
                                Words{} + 0x6b206574U};
    PQ_UNROLL
    for (int w = 0; w < 8; ++w) input[4 + w] += key_[w];
    __builtin_memcpy(&input[12], counters, sizeof counters);

    PQ_UNROLL
    for (int w = 0; w < block_words; ++w) x[w] = input[w];
    PQ_NO_UNROLL
    for (int round = 0; round < 20; round += 2) {
      PQ_UNROLL
      for (int i = 0; i < 4; ++i) quarter_round(x[i], x[4 + i], x[8 + i], x[12 + i]);
      PQ_UNROLL
      for (int i = 0; i < 4; ++i) quarter_round(x[i], x[4 + (i + 1) % 4], x[8 + (i + 2) % 4], x[12 + (i + 3) % 4]);
    }
    PQ_UNROLL
    for (int w = 0; w < block_words; ++w) x[w] += input[w];
  }

 private:
  PQ_INLINE static void quarter_round(Words& a, Words& b, Words& c, Words& d) {
    d = L::template rotate_words<16>(d ^ (a += b));
    b = L::template rotate_words<12>(b ^ (c += d));
    d = L::template rotate_words<8>(d ^ (a += b));
    b = L::template rotate_words<7>(b ^ (c += d));
  }

  uint32_t key_[8];
  uint32_t counter_;
};

}  // namespace pqsign::falcon
