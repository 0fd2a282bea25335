// The compression functions of SHA-256 and SHA-512 (FIPS 180-4, section 6), for a GPU's threads and a CPU's lanes.
#pragma once

#include <array>

#include "engine/core/base/compiler.h"
#include "engine/core/hashes/sha2/constants.h"

namespace pqsign::sha2 {

// Scalar is uint32_t for SHA-256 and uint64_t for SHA-512. A Word is one of those, or a vector of them.
template <class Scalar, class Word>
class Compression {
  static constexpr bool wide = sizeof(Scalar) == 8;
  static constexpr int rounds = wide ? 80 : 64;

 public:
  // Adds a block of 16 words, which it overwrites, to a state of 8. Unrolled, it takes longer to compile, but the
  // compiler can then skip what is constant in the block, and hoist what a loop around it does not change.
  template <bool Unrolled>
  PQ_INLINE static void apply(Word* state, Word* block) {
    Word v[8];
    PQ_UNROLL
    for (int i = 0; i < 8; ++i) v[i] = state[i];
    sixteen_rounds<false>(v, block, 0);
    if constexpr (Unrolled) {
      PQ_UNROLL
      for (int t = 16; t < rounds; t += 16) sixteen_rounds<true>(v, block, t);
    } else {
      PQ_NO_UNROLL
      for (int t = 16; t < rounds; t += 16) sixteen_rounds<true>(v, block, t);
    }
    PQ_UNROLL
    for (int i = 0; i < 8; ++i) state[i] += v[i];
  }

 private:
  template <int N>
  PQ_INLINE static Word rotate_right(Word x) {
    return x >> N | x << (8 * sizeof(Scalar) - N);
  }

  // Sections 4.1.2 and 4.1.3.
  template <int A, int B, int C>
  PQ_INLINE static Word big_sigma(Word x) {
    return rotate_right<A>(x) ^ rotate_right<B>(x) ^ rotate_right<C>(x);
  }

  template <int A, int B, int C>
  PQ_INLINE static Word small_sigma(Word x) {
    return rotate_right<A>(x) ^ rotate_right<B>(x) ^ x >> C;
  }

  PQ_INLINE static Word big_sigma0(Word x) { return big_sigma < wide ? 28 : 2, wide ? 34 : 13, wide ? 39 : 22 > (x); }
  PQ_INLINE static Word big_sigma1(Word x) { return big_sigma < wide ? 14 : 6, wide ? 18 : 11, wide ? 41 : 25 > (x); }
  PQ_INLINE static Word small_sigma0(Word x) { return small_sigma < wide ? 1 : 7, wide ? 8 : 18, wide ? 7 : 3 > (x); }
  PQ_INLINE static Word small_sigma1(Word x) {
    return small_sigma < wide ? 19 : 17, wide ? 61 : 19, wide ? 6 : 10 > (x);
  }
  PQ_INLINE static Word choose(Word x, Word y, Word z) { return z ^ (x & (y ^ z)); }
  PQ_INLINE static Word majority(Word x, Word y, Word z) { return y ^ ((x ^ y) & (y ^ z)); }

  PQ_INLINE static constexpr std::array<Scalar, 80> constants_of_rounds() {
    std::array<Scalar, 80> values{};
    for (int t = 0; t < 80; ++t) values[t] = static_cast<Scalar>(round_constants[t] >> (wide ? 0 : 32));
    return values;
  }

  // The schedule keeps its last 16 words, and the variables a to h change places instead of values.
  template <bool Extend>
  PQ_INLINE static void sixteen_rounds(Word* v, Word* schedule, int first) {
    static constexpr std::array<Scalar, 80> constants = constants_of_rounds();
    PQ_UNROLL
    for (int t = 0; t < 16; ++t) {
      if constexpr (Extend) {
        schedule[t] += small_sigma0(schedule[(t + 1) % 16]) + schedule[(t + 9) % 16];
        schedule[t] += small_sigma1(schedule[(t + 14) % 16]);
      }
      const int a = (16 - t) % 8;
      const int e = (a + 4) % 8;
      Word& d = v[(a + 3) % 8];
      Word& h = v[(a + 7) % 8];
      h += schedule[t] + constants[first + t];
      h += choose(v[e], v[(e + 1) % 8], v[(e + 2) % 8]) + big_sigma1(v[e]);
      d += h;
      h += majority(v[a], v[(a + 1) % 8], v[(a + 2) % 8]) + big_sigma0(v[a]);
    }
  }
};

}  // namespace pqsign::sha2
