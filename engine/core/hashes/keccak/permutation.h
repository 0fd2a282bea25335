// Keccak-f[1600] (FIPS 202, section 3), written once over a lane type: one state in 64-bit words, or several states
// side by side in vectors. A lane type L supplies Word, splat_word, xor2, xor3, rotate<n> and chi.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "engine/core/base/compiler.h"

namespace pqsign::keccak {

constexpr int state_words = 25;
constexpr int rounds = 24;
constexpr int shake128_rate = 168;
constexpr int shake256_rate = 136;  // and that of SHA3-256
constexpr int sha3_512_rate = 72;
constexpr uint8_t shake_suffix = 0x1f;  // the domain bits and the first bit of pad10*1
constexpr uint8_t sha3_suffix = 0x06;
constexpr uint8_t final_pad_bit = 0x80;

// Algorithms 5 and 6: bit 2^j - 1 of each constant comes from a linear feedback shift register.
PQ_INLINE constexpr std::array<uint64_t, rounds> round_constants() {
  std::array<uint64_t, rounds> constants{};
  unsigned lfsr = 1;
  for (uint64_t& constant : constants) {
    for (int j = 0; j < 7; ++j) {
      constant |= uint64_t{lfsr & 1} << ((1 << j) - 1);
      lfsr = (lfsr << 1) ^ ((lfsr >> 7) * 0x171);
    }
  }
  return constants;
}

// Algorithm 2: how far rho turns the word at (x, y).
PQ_INLINE constexpr int rho_offset(int x, int y) {
  for (int t = 0, at_x = 1, at_y = 0; t < 24; ++t) {
    if (at_x == x && at_y == y) return (t + 1) * (t + 2) / 2 % 64;
    const int next_y = (2 * at_x + 3 * at_y) % 5;
    at_x = at_y;
    at_y = next_y;
  }
  return 0;
}

struct OneLane {
  using Word = uint64_t;

  PQ_INLINE static Word splat_word(uint64_t value) { return value; }
  PQ_INLINE static Word xor2(Word a, Word b) { return a ^ b; }
  PQ_INLINE static Word xor3(Word a, Word b, Word c) { return a ^ b ^ c; }
  PQ_INLINE static Word chi(Word a, Word b, Word c) { return a ^ (~b & c); }

  template <int N>
  PQ_INLINE static Word rotate(Word a) {
#ifdef __CUDA_ARCH__
    const auto low = static_cast<uint32_t>(N < 32 ? a : a >> 32);
    const auto high = static_cast<uint32_t>(N < 32 ? a >> 32 : a);
    return uint64_t{__funnelshift_l(low, high, N)} << 32 | __funnelshift_l(high, low, N);
#else
    return a << N | a >> (64 - N);
#endif
  }
};

template <class L>
class Round {
  using Word = typename L::Word;

 public:
  PQ_INLINE static void apply(const Word* in, Word* out, uint64_t constant) {
    Word parity[5];
    Word turned[5];
    PQ_UNROLL
    for (int x = 0; x < 5; ++x) {
      parity[x] = L::xor3(L::xor3(in[x], in[x + 5], in[x + 10]), in[x + 15], in[x + 20]);
      turned[x] = L::template rotate<1>(parity[x]);
    }
    row<0>(in, parity, turned, out);
    out[0] = L::xor2(out[0], L::splat_word(constant));
    row<1>(in, parity, turned, out);
    row<2>(in, parity, turned, out);
    row<3>(in, parity, turned, out);
    row<4>(in, parity, turned, out);
  }

 private:
  // Theta and rho on the word that pi moves to (X, Y).
  template <int X, int Y>
  PQ_INLINE static Word arriving(const Word* in, const Word* parity, const Word* turned) {
    constexpr int x = (X + 3 * Y) % 5;
    constexpr int offset = rho_offset(x, X);
    const Word mixed = L::xor3(parity[(x + 4) % 5], turned[(x + 1) % 5], in[x + 5 * X]);
    if constexpr (offset == 0) {
      return mixed;
    } else {
      return L::template rotate<offset>(mixed);
    }
  }

  template <int Y>
  PQ_INLINE static void row(const Word* in, const Word* parity, const Word* turned, Word* out) {
    const Word b[5] = {arriving<0, Y>(in, parity, turned), arriving<1, Y>(in, parity, turned),
                       arriving<2, Y>(in, parity, turned), arriving<3, Y>(in, parity, turned),
                       arriving<4, Y>(in, parity, turned)};
    PQ_UNROLL
    for (int x = 0; x < 5; ++x) out[x + 5 * Y] = L::chi(b[x], b[(x + 1) % 5], b[(x + 2) % 5]);
  }
};

template <class L>
PQ_INLINE void permute(typename L::Word* state) {
  static constexpr std::array<uint64_t, rounds> constants = round_constants();
  typename L::Word other[state_words];
  PQ_NO_UNROLL
  for (int round = 0; round < rounds; round += 2) {
    Round<L>::apply(state, other, constants[round]);
    Round<L>::apply(other, state, constants[round + 1]);
  }
}

}  // namespace pqsign::keccak
