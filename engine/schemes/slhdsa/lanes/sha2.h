// SHA-256 and SHA-512 behind one signature, since a set may use both on the same nodes.
#pragma once

#include <type_traits>

#include "engine/core/hashes/sha2/compression.h"
#include "engine/schemes/slhdsa/lanes/words.h"

namespace pqsign::slhdsa {

// One block of either hash in each 32-bit lane. SHA-512's words are given as pairs of halves, the upper one first.
template <class W, int Bits>
PQ_OUTLINE void compress_sha2(typename W::U32* state, const typename W::U32* block) {
  using U32 = typename W::U32;
  using U64 = typename W::U64;
  using Word = std::conditional_t<Bits == 512, U64, U32>;
  using C = sha2::Compression<std::conditional_t<Bits == 512, uint64_t, uint32_t>, Word>;
  Word own_state[8];
  Word own_block[16];
  if constexpr (Bits == 256) {
    copy_words<8>(state, own_state);
    copy_words<16>(block, own_block);
    C::template apply<false>(own_state, own_block);
    copy_words<8>(own_state, state);
  } else {
    // A vector has half as many 64-bit lanes, so the even 32-bit lanes go first, and then the odd ones.
    constexpr int turns = sizeof(U32) == sizeof(uint32_t) ? 1 : 2;
    PQ_NO_UNROLL
    for (int shift = 0; shift < 32 * turns; shift += 32) {
      const auto join = [&](const U32* halves) PQ_INLINE_LAMBDA {
        return U64(halves[0]) >> shift << 32 | (U64(halves[1]) >> shift & 0xffffffff);
      };
      const auto put = [&](U32& half, U64 value) PQ_INLINE_LAMBDA {
        half = U32((U64(half) & ~(uint64_t{0xffffffff} << shift)) | value << shift);
      };
      PQ_UNROLL
      for (int i = 0; i < 8; ++i) own_state[i] = join(state + 2 * i);
      PQ_UNROLL
      for (int i = 0; i < 16; ++i) own_block[i] = join(block + 2 * i);
      C::template apply<false>(own_state, own_block);
      PQ_UNROLL
      for (int i = 0; i < 8; ++i) {
        put(state[2 * i], own_state[i] >> 32);
        put(state[2 * i + 1], own_state[i] & 0xffffffff);
      }
    }
  }
}

}  // namespace pqsign::slhdsa
