// The lane type of AVX2, with BMI2. Only a source file compiled for those may include it.
#pragma once

#include <immintrin.h>

#include "engine/core/lanes/common.h"

namespace pqsign::lanes {

struct Avx2 {
  // Keccak: word w of four states.
  using Word = __m256i;
  static constexpr int sponges = 4;

  PQ_INLINE static Word splat_word(uint64_t value) { return _mm256_set1_epi64x(static_cast<int64_t>(value)); }
  PQ_INLINE static Word xor2(Word a, Word b) { return a ^ b; }
  PQ_INLINE static Word xor3(Word a, Word b, Word c) { return a ^ b ^ c; }
  PQ_INLINE static Word chi(Word a, Word b, Word c) { return a ^ _mm256_andnot_si256(b, c); }

  template <int N>
  PQ_INLINE static Word rotate(Word a) {
    if constexpr (N % 8 == 0) {
      constexpr auto low = static_cast<int64_t>(0x0706050403020100U << N | 0x0706050403020100U >> (64 - N));
      constexpr int64_t high = low + 0x0808080808080808;
      return _mm256_shuffle_epi8(a, _mm256_setr_epi64x(low, high, low, high));
    } else if constexpr (N == 1) {
      return (a + a) | _mm256_srli_epi64(a, 63);
    } else {
      return _mm256_slli_epi64(a, N) | _mm256_srli_epi64(a, 64 - N);
    }
  }

  // Transposes a square of 64-bit words.
  PQ_INLINE static void transpose(Word* rows) {
    const Word even01 = _mm256_unpacklo_epi64(rows[0], rows[1]);
    const Word odd01 = _mm256_unpackhi_epi64(rows[0], rows[1]);
    const Word even23 = _mm256_unpacklo_epi64(rows[2], rows[3]);
    const Word odd23 = _mm256_unpackhi_epi64(rows[2], rows[3]);
    rows[0] = low_halves(even01, even23);
    rows[1] = low_halves(odd01, odd23);
    rows[2] = high_halves(even01, even23);
    rows[3] = high_halves(odd01, odd23);
  }

  // Arithmetic: eight coefficients, or the same bits as 32 bytes.
  using Vec = int32_t __attribute__((vector_size(32), may_alias));
  using UnsignedVec = uint32_t __attribute__((vector_size(32), may_alias));
  using ByteVec = uint8_t __attribute__((vector_size(32), may_alias));
  static constexpr int width = 8;

  // The 64-bit products of the even lanes.
  PQ_INLINE static Word multiply_even(Vec a, Vec b) { return _mm256_mul_epi32(Word(a), Word(b)); }

  // Copies each odd lane over the even one before it.
  PQ_INLINE static Vec odd_lanes(Vec a) { return Vec(_mm256_movehdup_ps(__m256(a))); }

  // The upper halves of 64-bit values, those of `even` in the even lanes.
  PQ_INLINE static Vec upper_halves(Word even, Word odd) {
    return Vec(_mm256_blend_epi32(Word(odd_lanes(Vec(even))), odd, 0xaa));
  }

  // Cuts both into runs of `Length` lanes, and swaps the odd runs of a with the even runs of b.
  template <int Length>
  PQ_INLINE static void exchange(Vec& a, Vec& b) {
    const auto x = Word(a);
    const auto y = Word(b);
    if constexpr (Length == 4) {
      a = Vec(low_halves(x, y));
      b = Vec(high_halves(x, y));
    } else if constexpr (Length == 2) {
      a = Vec(_mm256_unpacklo_epi64(x, y));
      b = Vec(_mm256_unpackhi_epi64(x, y));
    } else {
      a = Vec(_mm256_blend_epi32(x, Word(_mm256_moveldup_ps(__m256(y))), 0xaa));
      b = upper_halves(x, y);
    }
  }

  // Interleaves the lanes of a and b into one run over both.
  PQ_INLINE static void zip(Vec& a, Vec& b) {
    const Word low = _mm256_unpacklo_epi32(Word(a), Word(b));
    const Word high = _mm256_unpackhi_epi32(Word(a), Word(b));
    a = Vec(low_halves(low, high));
    b = Vec(high_halves(low, high));
  }

  PQ_INLINE static void unzip(Vec& a, Vec& b) {
    const auto low = __m256(low_halves(Word(a), Word(b)));
    const auto high = __m256(high_halves(Word(a), Word(b)));
    a = Vec(_mm256_shuffle_ps(low, high, 0x88));
    b = Vec(_mm256_shuffle_ps(low, high, 0xdd));
  }

  // Bit i says that lane i is negative.
  PQ_INLINE static uint32_t signs(Vec a) { return _mm256_movemask_ps(__m256(a)); }

  PQ_INLINE static Vec widen(const int8_t* bytes) { return Vec(_mm256_cvtepi8_epi32(_mm_loadu_si64(bytes))); }

  // One value of `Bits` bits for each lane. It may read this many bytes past them.
  static constexpr int unpack_overrun = 16;

  template <int Bits>
  PQ_INLINE static Vec unpack(const uint8_t* packed) {
    static constexpr Unpacking<width, Bits, 1> plan;
    const Word halves = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(packed + plan.start(1)),
                                            reinterpret_cast<const __m128i*>(packed));
    const Word spread = _mm256_shuffle_epi8(halves, *reinterpret_cast<const Word*>(&plan.shuffle));
    return Vec(_mm256_srlv_epi32(spread, *reinterpret_cast<const Word*>(&plan.shifts))) & ((1 << Bits) - 1);
  }

  // Packs one value of an even number of bits from each lane. It may write 16 bytes past them.
  template <int Bits>
  PQ_INLINE static void pack(Vec a, uint8_t* packed) {
    const Word pairs = Word(a & Vec{-1, 0, -1, 0, -1, 0, -1, 0}) | _mm256_srli_epi64(Word(a), 32) << Bits;
    const Word quads = _mm256_srlv_epi64(pairs, _mm256_setr_epi64x(0, 64 - 2 * Bits, 0, 64 - 2 * Bits)) |
                       _mm256_bsrli_epi128(pairs, 8) << 2 * Bits;
    _mm_storeu_si128(reinterpret_cast<__m128i*>(packed), _mm256_castsi256_si128(quads));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(packed + Bits / 2), _mm256_extracti128_si256(quads, 1));
  }

  // Packs four vectors of 4-bit or 6-bit values. It may write 16 bytes past them.
  template <int Bits>
  PQ_INLINE static void pack_narrow(const Vec* a, uint8_t* packed) {
    const Word bytes = _mm256_permutevar8x32_epi32(
        _mm256_packus_epi16(_mm256_packus_epi32(Word(a[0]), Word(a[1])), _mm256_packus_epi32(Word(a[2]), Word(a[3]))),
        _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    const Word pairs = _mm256_maddubs_epi16(bytes, _mm256_set1_epi16(1 | 256 << Bits));
    const Word quads = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 | 65536 << 2 * Bits));
    const __m128i used =
        Bits == 4 ? _mm_set_epi64x(0, 0x0d0c090805040100) : _mm_set_epi64x(0x0e0d0c0a, 0x0908060504020100);
    const Word tight = _mm256_shuffle_epi8(quads, _mm256_broadcastsi128_si256(used));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(packed), _mm256_castsi256_si128(tight));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(packed + 2 * Bits), _mm256_extracti128_si256(tight, 1));
  }

  // Stores the lanes below `bound` side by side, and returns their count. It may write a whole vector.
  PQ_INLINE static int store_below_vartime(int32_t* out, Vec a, int32_t bound) {
    const uint32_t kept = signs(a - bound);
    if (__builtin_expect(kept == 0xff, 1) != 0) {
      _mm256_storeu_si256(reinterpret_cast<Word*>(out), Word(a));
      return width;
    }
    const uint64_t order = _pext_u64(0x0706050403020100, _pdep_u64(kept, 0x0101010101010101) * 0xff);
    const Word indices = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<int64_t>(order)));
    _mm256_storeu_si256(reinterpret_cast<Word*>(out), _mm256_permutevar8x32_epi32(Word(a), indices));
    return __builtin_popcount(kept);
  }

  // The bits of `value` that `mask` selects, side by side. Its time may depend on the mask.
  PQ_INLINE static uint64_t extract_bits(uint64_t value, uint64_t mask) { return _pext_u64(value, mask); }

  // Narrow arithmetic: sixteen coefficients of 16 bits.
  using ShortVec = int16_t __attribute__((vector_size(32), may_alias));
  using UnsignedShortVec = uint16_t __attribute__((vector_size(32), may_alias));

  // Hidden from the optimiser, like opaque().
  PQ_INLINE static ShortVec splat_short(int16_t value) { return opaque(ShortVec{} + value); }

  // The halves of each 32-bit product, and the product over 2^15, rounded.
  PQ_INLINE static ShortVec multiply_low(ShortVec a, ShortVec b) {
    return ShortVec(_mm256_mullo_epi16(Word(a), Word(b)));
  }
  PQ_INLINE static ShortVec multiply_high(ShortVec a, ShortVec b) {
    return ShortVec(_mm256_mulhi_epi16(Word(a), Word(b)));
  }
  PQ_INLINE static ShortVec multiply_rounded(ShortVec a, ShortVec b) {
    return ShortVec(_mm256_mulhrs_epi16(Word(a), Word(b)));
  }

  // The sum of the two products within each 32-bit lane.
  PQ_INLINE static Vec multiply_pairs(ShortVec a, ShortVec b) { return Vec(_mm256_madd_epi16(Word(a), Word(b))); }

  // The even lanes of one, and the odd lanes of the other.
  PQ_INLINE static ShortVec alternate(ShortVec even, ShortVec odd) {
    return ShortVec(_mm256_blend_epi16(Word(even), Word(odd), 0xaa));
  }

  // Of the sixteen 12-bit values in 24 bytes, stores those below `bound` side by side, and returns their count. It may
  // write sixteen values.
  PQ_INLINE static int store_twelve_bits_below_vartime(int16_t* out, const uint8_t* packed, int16_t bound) {
    static constexpr Compaction compaction;
    const auto half = [](const void* at) { return static_cast<const __m128i*>(at); };
    const Word spread = _mm256_shuffle_epi8(
        _mm256_loadu2_m128i(half(packed + 8), half(packed)),
        _mm256_setr_epi64x(0x0504040302010100, 0x0b0a0a0908070706, 0x0908080706050504, 0x0f0e0e0d0c0b0b0a));
    const ShortVec values = alternate(ShortVec(spread), ShortVec(spread) >> 4) & 0xfff;
    const uint32_t kept = _mm256_movemask_epi8(_mm256_packs_epi16(Word(values - bound), Word{}));
    const Word order =
        _mm256_loadu2_m128i(half(compaction.shuffles[kept >> 16]), half(compaction.shuffles[kept & 255]));
    const Word tight = _mm256_shuffle_epi8(Word(values), order);
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm256_castsi256_si128(tight));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + __builtin_popcount(kept & 255)),
                     _mm256_extracti128_si256(tight, 1));
    return __builtin_popcount(kept);
  }

  // Floating point: four doubles. Bit i of signs() says that lane i has its sign bit set.
  using Reals = double __attribute__((vector_size(32)));

  PQ_INLINE static uint32_t signs(Reals a) { return _mm256_movemask_pd(__m256d(a)); }

  // Turns each 32-bit lane to the left.
  template <int N>
  PQ_INLINE static UnsignedVec rotate_words(UnsignedVec a) {
    if constexpr (N % 8 == 0) {
      constexpr uint32_t first = 0x03020100U << N | 0x03020100U >> (32 - N);
      return UnsignedVec(_mm256_shuffle_epi8(Word(a), Word(first + 0x04040404 * UnsignedVec{0, 1, 2, 3, 0, 1, 2, 3})));
    } else {
      return a << N | a >> (32 - N);
    }
  }

 private:
  PQ_INLINE static Word low_halves(Word a, Word b) { return _mm256_permute2x128_si256(a, b, 0x20); }
  PQ_INLINE static Word high_halves(Word a, Word b) { return _mm256_permute2x128_si256(a, b, 0x31); }
};

}  // namespace pqsign::lanes
