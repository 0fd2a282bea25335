// The lane type of AVX-512 (F, BW and VL), with BMI2. Only a source file compiled for those may include it.
// avx2.h says what each operation does.
#pragma once

#include <immintrin.h>

#include "engine/core/lanes/common.h"

namespace pqsign::lanes {

struct Avx512 {
  using Word = __m512i;
  static constexpr int sponges = 8;

  PQ_INLINE static Word splat_word(uint64_t value) { return _mm512_set1_epi64(static_cast<int64_t>(value)); }
  PQ_INLINE static Word xor2(Word a, Word b) { return a ^ b; }
  PQ_INLINE static Word xor3(Word a, Word b, Word c) { return _mm512_ternarylogic_epi64(c, a, b, 0x96); }
  PQ_INLINE static Word chi(Word a, Word b, Word c) { return _mm512_ternarylogic_epi64(a, b, c, 0xd2); }

  template <int N>
  PQ_INLINE static Word rotate(Word a) {
    return _mm512_rol_epi64(a, N);
  }

  // For a lone sponge. Its state fits these registers, as it does not the scalar ones.
  struct Narrow {
    using Word = __m128i;

    PQ_INLINE static Word splat_word(uint64_t value) { return _mm_set1_epi64x(static_cast<int64_t>(value)); }
    PQ_INLINE static Word xor2(Word a, Word b) { return a ^ b; }
    PQ_INLINE static Word xor3(Word a, Word b, Word c) { return _mm_ternarylogic_epi64(c, a, b, 0x96); }
    PQ_INLINE static Word chi(Word a, Word b, Word c) { return _mm_ternarylogic_epi64(a, b, c, 0xd2); }

    template <int N>
    PQ_INLINE static Word rotate(Word a) {
      return _mm_rol_epi64(a, N);
    }
  };

  PQ_INLINE static void transpose(Word* rows) {
    auto* vectors = reinterpret_cast<Vec*>(rows);
    PQ_UNROLL
    for (int i = 0; i < 4; ++i) exchange<2>(vectors[2 * i], vectors[2 * i + 1]);
    PQ_UNROLL
    for (int i = 0; i < 4; ++i) exchange<4>(vectors[i + (i & 2)], vectors[i + (i & 2) + 2]);
    PQ_UNROLL
    for (int i = 0; i < 4; ++i) exchange<8>(vectors[i], vectors[i + 4]);
  }

  using Vec = int32_t __attribute__((vector_size(64), may_alias));
  using UnsignedVec = uint32_t __attribute__((vector_size(64), may_alias));
  using ByteVec = uint8_t __attribute__((vector_size(64), may_alias));
  static constexpr int width = 16;

  PQ_INLINE static Word multiply_even(Vec a, Vec b) { return _mm512_mul_epi32(Word(a), Word(b)); }
  PQ_INLINE static Vec odd_lanes(Vec a) { return Vec(_mm512_movehdup_ps(__m512(a))); }

  PQ_INLINE static Vec upper_halves(Word even, Word odd) {
    return Vec(_mm512_mask_movehdup_ps(__m512(odd), 0x5555, __m512(even)));
  }

  template <int Length>
  PQ_INLINE static void exchange(Vec& a, Vec& b) {
    const auto x = Word(a);
    const auto y = Word(b);
    if constexpr (Length == 8) {
      a = Vec(_mm512_shuffle_i64x2(x, y, 0x44));
      b = Vec(_mm512_shuffle_i64x2(x, y, 0xee));
    } else if constexpr (Length == 4) {
      a = Vec(_mm512_mask_permutex_epi64(x, 0xcc, y, 0x44));
      b = Vec(_mm512_mask_permutex_epi64(y, 0x33, x, 0xee));
    } else if constexpr (Length == 2) {
      a = Vec(_mm512_unpacklo_epi64(x, y));
      b = Vec(_mm512_unpackhi_epi64(x, y));
    } else {
      a = Vec(_mm512_mask_moveldup_ps(__m512(x), 0xaaaa, __m512(y)));
      b = upper_halves(x, y);
    }
  }

  PQ_INLINE static void zip(Vec& a, Vec& b) {
    constexpr Vec first = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    permute_pair(a, b, first, first + 8);
  }

  PQ_INLINE static void unzip(Vec& a, Vec& b) {
    constexpr Vec even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    permute_pair(a, b, even, even + 1);
  }

  PQ_INLINE static uint32_t signs(Vec a) { return _mm512_cmplt_epi32_mask(Word(a), _mm512_setzero_si512()); }

  PQ_INLINE static Vec widen(const int8_t* bytes) {
    return Vec(_mm512_cvtepi8_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes))));
  }

  static constexpr int unpack_overrun = 0;

  template <int Bits>
  PQ_INLINE static Vec unpack(const uint8_t* packed) {
    static constexpr Unpacking<width, Bits, 4> plan;
    const Word loaded = _mm512_maskz_loadu_epi8(first_bytes(2 * Bits), packed);
    const Word quarters = _mm512_permutexvar_epi32(_mm512_load_si512(&plan.words), loaded);
    const Word spread = _mm512_shuffle_epi8(quarters, _mm512_load_si512(&plan.shuffle));
    return Vec(_mm512_srlv_epi32(spread, _mm512_load_si512(&plan.shifts))) & ((1 << Bits) - 1);
  }

  template <int Bits>
  PQ_INLINE static void pack(Vec a, uint8_t* packed) {
    const Word pairs = _mm512_maskz_mov_epi32(0x5555, Word(a)) | _mm512_srli_epi64(Word(a), 32) << Bits;
    const Word quads = _mm512_mask_srli_epi64(pairs, 0xaa, pairs, 64 - 2 * Bits) | _mm512_bsrli_epi128(pairs, 8)
                                                                                       << 2 * Bits;
    store_quarters(quads, packed, Bits / 2);
  }

  template <int Bits>
  PQ_INLINE static void pack_narrow(const Vec* a, uint8_t* packed) {
    const Word bytes = _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15),
        _mm512_packus_epi16(_mm512_packus_epi32(Word(a[0]), Word(a[1])), _mm512_packus_epi32(Word(a[2]), Word(a[3]))));
    const Word pairs = _mm512_maddubs_epi16(bytes, _mm512_set1_epi16(1 | 256 << Bits));
    if constexpr (Bits == 4) {
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(packed), _mm512_cvtepi16_epi8(pairs));
    } else {
      const Word quads = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 | 65536 << 2 * Bits));
      const Word used = _mm512_set4_epi32(0, 0x0e0d0c0a, 0x09080605, 0x04020100);
      store_quarters(_mm512_shuffle_epi8(quads, used), packed, 2 * Bits);
    }
  }

  PQ_INLINE static int store_below_vartime(int32_t* out, Vec a, int32_t bound) {
    const __mmask16 kept = _mm512_cmplt_epi32_mask(Word(a), _mm512_set1_epi32(bound));
    _mm512_storeu_si512(out, _mm512_mask_compress_epi32(Word(a), kept, Word(a)));
    return __builtin_popcount(kept);
  }

  PQ_INLINE static uint64_t extract_bits(uint64_t value, uint64_t mask) { return _pext_u64(value, mask); }

  using ShortVec = int16_t __attribute__((vector_size(64), may_alias));
  using UnsignedShortVec = uint16_t __attribute__((vector_size(64), may_alias));

  PQ_INLINE static ShortVec splat_short(int16_t value) { return opaque(ShortVec{} + value); }

  PQ_INLINE static ShortVec multiply_low(ShortVec a, ShortVec b) {
    return ShortVec(_mm512_mullo_epi16(Word(a), Word(b)));
  }
  PQ_INLINE static ShortVec multiply_high(ShortVec a, ShortVec b) {
    return ShortVec(_mm512_mulhi_epi16(Word(a), Word(b)));
  }
  PQ_INLINE static ShortVec multiply_rounded(ShortVec a, ShortVec b) {
    return ShortVec(_mm512_mulhrs_epi16(Word(a), Word(b)));
  }
  PQ_INLINE static Vec multiply_pairs(ShortVec a, ShortVec b) { return Vec(_mm512_madd_epi16(Word(a), Word(b))); }

  PQ_INLINE static ShortVec alternate(ShortVec even, ShortVec odd) {
    return ShortVec(_mm512_mask_blend_epi16(0xaaaaaaaa, Word(even), Word(odd)));
  }

  PQ_INLINE static int store_twelve_bits_below_vartime(int16_t* out, const uint8_t* packed, int16_t bound) {
    const auto values = Word(unpack<12>(packed));
    const __mmask16 kept = _mm512_cmplt_epi32_mask(values, _mm512_set1_epi32(bound));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(out),
                        _mm512_cvtepi32_epi16(_mm512_mask_compress_epi32(values, kept, values)));
    return __builtin_popcount(kept);
  }

  using Reals = double __attribute__((vector_size(64)));

  PQ_INLINE static uint32_t signs(Reals a) { return _mm512_cmplt_epi64_mask(Word(a), _mm512_setzero_si512()); }

  template <int N>
  PQ_INLINE static UnsignedVec rotate_words(UnsignedVec a) {
    return UnsignedVec(_mm512_rol_epi32(Word(a), N));
  }

 private:
  static constexpr __mmask64 first_bytes(int count) { return (uint64_t{1} << count) - 1; }

  PQ_INLINE static void permute_pair(Vec& a, Vec& b, Vec for_a, Vec for_b) {
    const auto x = Word(a);
    a = Vec(_mm512_permutex2var_epi32(x, Word(for_a), Word(b)));
    b = Vec(_mm512_permutex2var_epi32(x, Word(for_b), Word(b)));
  }

  // Each quarter overwrites the unused end of the one before.
  PQ_INLINE static void store_quarters(Word a, uint8_t* out, size_t step) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out), _mm512_castsi512_si128(a));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + step), _mm512_extracti32x4_epi32(a, 1));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + 2 * step), _mm512_extracti32x4_epi32(a, 2));
    _mm_storeu_si128(reinterpret_cast<__m128i*>(out + 3 * step), _mm512_extracti32x4_epi32(a, 3));
  }
};

}  // namespace pqsign::lanes
