// Arithmetic on coefficients, for the host and the GPU. Nothing here branches on or divides a coefficient.
#pragma once

#include <array>
#include <cassert>

#include "engine/core/base/integers.h"
#include "engine/schemes/mlkem/parameters.h"

namespace pqsign::mlkem {

// In: any a.  Out: a mod q, in (-q/4, 5q/4).
PQ_INLINE int32_t reduce(int32_t a) {
  constexpr auto reciprocal = static_cast<int32_t>((int64_t{1} << 32) / q);
  return static_cast<int32_t>(static_cast<uint32_t>(a) - static_cast<uint32_t>(multiply_high(a, reciprocal)) * q);
}

// In: any a.  Out: a mod q, in [0, q).
PQ_INLINE int32_t canonical(int32_t a) {
  a = reduce(a);
#ifdef __CUDA_ARCH__
  return static_cast<int32_t>(umin(umin(a, a + q), a - q));
#else
  return a + (less_mask(a, 0) & q) - (less_mask(q - 1, a) & q);
#endif
}

// Equation 4.7.  In: 0 <= x < q.
template <int D>
PQ_INLINE int32_t compress(int32_t x) {
  assert(x >= 0 && x < q);
  constexpr auto reciprocal = static_cast<int32_t>(divide_up<int64_t>(int64_t{1} << 35, q));  // exact below 2^23
  return multiply_high((x << D) + q / 2, reciprocal) >> 3 & ((1 << D) - 1);
}

// Equation 4.8.  In: 0 <= y < 2^D.  Out: in [0, q).
template <int D>
PQ_INLINE int32_t decompress(int32_t y) {
  return (y * q + (1 << (D - 1))) >> D;
}

// Algorithm 8, on the 2 Eta bits of one coefficient. T is an integer, or a vector of them.
template <int Eta, class T>
PQ_INLINE T centered_binomial(T bits) {
  constexpr int lowest = 1 | 1 << Eta;
  T sums = (bits & lowest) + (bits >> 1 & lowest);
  if constexpr (Eta == 3) sums += bits >> 2 & lowest;
  return (sums & ((1 << Eta) - 1)) - (sums >> Eta);
}

// Algorithm 18, lines 9 to 11: replaces `secret` by `rejection` unless the two ciphertexts are the same.
template <class P>
PQ_INLINE void reject_if_different(const uint8_t* given, const uint8_t* remade, const uint8_t* rejection,
                                   uint8_t* secret) {
  uint8_t difference = 0;
  for (int i = 0; i < P::ciphertext_size; ++i) difference |= given[i] ^ remade[i];
  const int32_t rejected = less_mask(0, difference);
  for (int i = 0; i < seed_size; ++i) secret[i] ^= rejected & (secret[i] ^ rejection[i]);
}

// The rest makes tables of public constants, at compile time.

constexpr int32_t inverse_of_128 = 3303;
static_assert(128 * inverse_of_128 % q == 1);

PQ_INLINE constexpr int32_t nearest_to_zero(int64_t value) {
  return static_cast<int32_t>((value % q + q + q / 2) % q - q / 2);
}

PQ_INLINE constexpr int reverse_bits(int value, int bits) {
  int reversed = 0;
  for (int bit = 0; bit < bits; ++bit) reversed |= (value >> bit & 1) << (bits - 1 - bit);
  return reversed;
}

// 17^exponent mod q, for an exponent of either sign: 17 has order 256.
PQ_INLINE constexpr int32_t root_power(int exponent) {
  int32_t result = 1;
  for (int bit = 7; bit >= 0; --bit) result = result * result % q * ((exponent >> bit & 1) != 0 ? 17 : 1) % q;
  return result;
}

// Appendix A: the NTT's factors, and those of the 128 quadratic moduli.
PQ_INLINE constexpr int32_t zeta(int i) { return root_power(reverse_bits(i, 7)); }
PQ_INLINE constexpr int32_t inverse_zeta(int i) { return root_power(-reverse_bits(i, 7)); }
PQ_INLINE constexpr int32_t gamma(int i) { return root_power(2 * reverse_bits(i, 7) + 1); }

template <class Entry>
PQ_INLINE constexpr auto tabulate(Entry entry) {
  std::array<decltype(entry(0)), n / 2> table{};
  for (int i = 0; i < n / 2; ++i) table[i] = entry(i);
  return table;
}

}  // namespace pqsign::mlkem
