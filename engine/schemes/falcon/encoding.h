// The bit strings of keys and signatures (section 3.11), most significant bit first.
#pragma once

#include <cstring>

#include "engine/core/base/compiler.h"
#include "engine/schemes/falcon/parameters.h"

namespace pqsign::falcon {

// Value `index` of those packed in `Bits` bits each. It reads no byte that the value does not touch.
template <int Bits>
PQ_INLINE int32_t unpack_unsigned(const uint8_t* packed, int index) {
  const int first = index * Bits;
  const int last = first + Bits - 1;
  // Where the value touches fewer bytes, the repeated ones fall outside the mask.
  const uint32_t window =
      packed[first >> 3] << 16 | packed[Bits > 8 ? (last >> 3) - 1 : first >> 3] << 8 | packed[last >> 3];
  return static_cast<int32_t>(window >> (7 - (last & 7)) & ((1 << Bits) - 1));
}

template <int Bits>
PQ_INLINE int32_t unpack_signed(const uint8_t* packed, int index) {
  constexpr int32_t sign = 1 << (Bits - 1);
  return (unpack_unsigned<Bits>(packed, index) ^ sign) - sign;
}

// Byte `index` of the packing of the low `Bits` bits of value(0), value(1), and so on.
template <int Bits, class Value>
PQ_INLINE uint8_t packed_byte(int index, Value value) {
  uint32_t window = 0;
  const int last = (8 * index + 7) / Bits;
  for (int i = 8 * index / Bits; i <= last; ++i) window = window << Bits | (value(i) & ((1 << Bits) - 1));
  return static_cast<uint8_t>(window >> ((last + 1) * Bits - 8 * (index + 1)));
}

// Sets h[0] to h[n - 1]. False if the header is wrong or a coefficient is out of range.
template <class P, class Poly>
PQ_INLINE bool decode_public_key(const uint8_t* key, Poly h) {
  bool valid = key[0] == P::public_key_header;
  for (int i = 0; i < P::n; i += 4) {
    const uint8_t* group = key + 1 + i / 4 * (4 * h_bits / 8);
    PQ_UNROLL
    for (int k = 0; k < 4; ++k) {
      const int32_t value = unpack_unsigned<h_bits>(group, k);
      valid &= value < q;
      h[i + k] = static_cast<int16_t>(value);
    }
  }
  return valid;
}

constexpr int largest_s2 = 2047;

// In: bits != 0.
PQ_INLINE int leading_zeros(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __clz(static_cast<int>(bits));
#else
  return __builtin_clz(bits);
#endif
}

// Algorithm 17, on s2(0) to s2(n - 1), which are public. Fills the rest of the signature with zeros. False if they do
// not fit.
template <class P, class Coefficient>
PQ_INLINE bool compress_vartime(uint8_t* signature, Coefficient s2) {
  uint64_t window = 0;
  int bits = 0;
  int at = s2_offset;
  int32_t ahead[8];  // read in groups, since no load can pass a store of bytes
  for (int first = 0; first < P::n; first += 8) {
    PQ_UNROLL
    for (int k = 0; k < 8; ++k) ahead[k] = s2(first + k);
    PQ_UNROLL
    for (const int32_t value : ahead) {
      const uint32_t magnitude = value < 0 ? 0U - value : value;
      if (magnitude > largest_s2 || at + 4 > P::signature_size) return false;
      const int tail = static_cast<int>(magnitude >> 7) + 1;
      window = (window << 8 | (value < 0 ? 128 : 0) | (magnitude & 127)) << tail | 1;
      bits += 8 + tail;
      const auto front = static_cast<uint32_t>(window << (32 - bits));
      PQ_UNROLL
      for (int byte = 0; byte < 4; ++byte) signature[at + byte] = static_cast<uint8_t>(front >> (24 - 8 * byte));
      at += bits >> 3;
      bits &= 7;
    }
  }
  for (++at; at < P::signature_size; ++at) signature[at] = 0;
  return true;
}

// Algorithm 18, on a signature that zeros fill to P::signature_size. `word_at(offset)`, for offset <= that size, gives
// the next eight bytes as a big-endian number; those past the end may be anything. Calls `put(i, coefficient)`.
// False if it is malformed.
template <class P, class WordAt, class Put>
PQ_INLINE bool decompress_vartime(WordAt word_at, Put put) {
  constexpr int end = 8 * P::signature_size;
  uint64_t window = 0;
  int at = 8 * s2_offset;
  int fresh_until = -1;  // the last position from which the window still holds a whole coefficient
  bool malformed = word_at(0) >> 56 != P::signature_header;
  for (int i = 0; i < P::n; ++i) {
    if (at > fresh_until) {
      if (at > end) return false;
      window = word_at(at >> 3) << (at & 7);
      fresh_until = at + 57 - 24;
    }
    const int high = leading_zeros(static_cast<uint32_t>(window >> 24) | 1 << 15);
    const int magnitude = high << 7 | static_cast<int>(window >> 56 & 127);
    const int sign = -static_cast<int>(window >> 63);
    malformed |= static_cast<uint32_t>(magnitude + sign) > static_cast<uint32_t>(largest_s2 + sign);  // or minus zero
    put(i, (magnitude ^ sign) - sign);
    window <<= 9 + high;
    at += 9 + high;
  }
  if (malformed || at > end) return false;
  for (int rest = at; rest < end; rest += 56) {
    const int count = end - rest < 56 ? end - rest : 56;
    if (word_at(rest >> 3) << (rest & 7) >> (64 - count) != 0) return false;
  }
  return true;
}

// The same on the host, for a signature of at most P::signature_size bytes.
template <class P, class Put>
__attribute__((always_inline)) inline bool decompress_vartime(const uint8_t* signature, size_t size, Put put) {
  uint8_t padded[P::signature_size + 8] = {};
  std::memcpy(padded, signature, size);
  const auto word_at = [&](int offset) PQ_INLINE_LAMBDA {
    uint64_t word = 0;
    std::memcpy(&word, padded + offset, sizeof word);
    return __builtin_bswap64(word);
  };
  return decompress_vartime<P>(word_at, put);
}

}  // namespace pqsign::falcon
