// Arithmetic on coefficients, for the host and the GPU. Nothing here branches on or divides a coefficient. A type T is
// int32_t, or a vector of them.
#pragma once

#include <array>
#include <cassert>
#include <type_traits>

#include "engine/core/base/integers.h"
#include "engine/schemes/mldsa/parameters.h"

namespace pqsign::mldsa {

constexpr uint32_t q_inverse = 58728449;  // modulo 2^32
static_assert(q_inverse * uint32_t{q} == 1);

// For assertions: whether low <= a < high in every lane.
template <class T>
PQ_INLINE constexpr bool within(T a, int32_t low, int32_t high) {
  if constexpr (std::is_integral_v<T>) {
    return a >= low && a < high;
  } else {
    bool all = true;
    for (size_t lane = 0; lane < sizeof a / sizeof a[0]; ++lane) all &= within(a[lane], low, high);
    return all;
  }
}

// Negative exactly when |a| >= bound. OR these together to test a whole polynomial.
template <class T>
PQ_INLINE constexpr T norm_margin(T a, int32_t bound) {
  return (bound - 1 - a) | (bound - 1 + a);
}

// In: |a| < 2^31 q.  Out: a / 2^32 mod q, |result| < q.
PQ_INLINE int32_t montgomery_reduce(int64_t a) {
  assert(a > -(int64_t{q} << 31) && a < (int64_t{q} << 31));
  const auto multiple = static_cast<int32_t>(static_cast<uint32_t>(a) * q_inverse);
  return static_cast<int32_t>(a >> 32) - multiply_high(multiple, q);
}

// In: -q < a < 2q.  Out: a mod q in [0, q).
template <class T>
PQ_INLINE T canonical(T a) {
  assert(within(a, 1 - q, 2 * q));
#ifdef __CUDA_ARCH__
  return static_cast<T>(umin(umin(a, a + q), a - q));
#else
  return a + (less_mask(a, 0) & q) - (less_mask(q - 1, a) & q);
#endif
}

// In: a is v or v + q, for some |v| < 2^21.  Out: v.
template <class T>
PQ_INLINE constexpr T centered(T a) {
  return a - (less_mask(q / 2, a) & q);
}

// A public constant, with the quotient that lets it be multiplied without a division (Shoup's method).
struct alignas(8) Factor {
  int32_t value;     // |value| <= q / 2
  int32_t quotient;  // value 2^32 / q, rounded
};

PQ_INLINE constexpr Factor make_factor(int64_t value) {
  value = (value % q + q + q / 2) % q - q / 2;
  const int64_t half = value < 0 ? -(q / 2) : q / 2;
  return {static_cast<int32_t>(value), static_cast<int32_t>((value * (int64_t{1} << 32) + half) / q)};
}

// In: any a.  Out: a * factor mod q, in (-q/4, 5q/4).
PQ_INLINE int32_t multiply(int32_t a, Factor factor) {
  const auto multiple = static_cast<uint32_t>(multiply_high(a, factor.quotient));
  return static_cast<int32_t>(static_cast<uint32_t>(a) * static_cast<uint32_t>(factor.value) - multiple * uint32_t{q});
}

// Appendix B: 1753^BitRev8(m) mod q.
PQ_INLINE constexpr int64_t zeta(int m) {
  int64_t result = 1;
  for (int bit = 0; bit < 8; ++bit) result = result * result % q * ((m >> bit & 1) != 0 ? 1753 : 1) % q;
  return result;
}

PQ_INLINE constexpr std::array<Factor, n> make_zetas() {
  std::array<Factor, n> zetas{};
  for (int m = 0; m < n; ++m) zetas[m] = make_factor(zeta(m));
  return zetas;
}

// The inverse NTT ends by multiplying by 2^32 / 256. That also undoes the Montgomery reduction of the products that
// it is always given.
constexpr int64_t inverse_ntt_scale = (int64_t{1} << 24) % q;

// Algorithm 41, lines 12 to 14. Each layer adds less than 5q/4 to the size of the coefficients.
PQ_INLINE void butterfly(int32_t& a, int32_t& b, Factor zeta) {
  const int32_t t = multiply(b, zeta);
  b = a - t;
  a += t;
}

// Algorithm 42, lines 12 to 15, given +zeta. Each layer doubles the size, so eight fit inputs below q.
PQ_INLINE void inverse_butterfly(int32_t& a, int32_t& b, Factor zeta) {
  const int32_t difference = b - a;
  a += b;
  b = multiply(difference, zeta);
}

template <class T>
struct Split {
  T high;
  T low;
};

// Algorithm 35.  In: 0 <= r < q.  Out: r = high 2^13 + low, 0 <= high < 2^10, -2^12 < low <= 2^12.
template <class T>
PQ_INLINE constexpr Split<T> power2round(T r) {
  assert(within(r, 0, q));
  const T high = (r + ((1 << (d - 1)) - 1)) >> d;
  return {high, r - (high << d)};
}

// x / (2 gamma2) is ((x >> shift) * multiplier) >> precision for 0 <= x < q + gamma2, and nothing passes 31 bits.
template <class P>
struct Gamma2Reciprocal {
  static constexpr int shift = std::countr_zero(2U * P::gamma2);
  static constexpr int precision = 25;
  static constexpr int32_t multiplier = divide_up(1 << precision, 2 * P::gamma2 >> shift);
};

// Algorithm 36.  In: 0 <= r < q.  Out: r = high 2 gamma2 + low mod q, 0 <= high < w1_values, |low| <= gamma2.
template <class P, class T>
PQ_INLINE constexpr Split<T> decompose(T r) {
  assert(within(r, 0, q));
  using Reciprocal = Gamma2Reciprocal<P>;
  const T high = (((r + (P::gamma2 - 1)) >> Reciprocal::shift) * Reciprocal::multiplier) >> Reciprocal::precision;
  const T wraps = less_mask(P::w1_values - 1, high);
  return {high & ~wraps, r - high * (2 * P::gamma2) + wraps};
}

// Algorithm 36 on r mod q, in the fewest instructions where the high half of a product is cheap. Adding gamma2 before
// the reduction takes the special case to 0, and a reciprocal that is rounded down takes each other multiple of
// 2 gamma2 to the range below it.  In: -q < r < 3q/2.
template <class P>
PQ_INLINE Split<int32_t> decompose_unreduced(int32_t r) {
  constexpr int shift = 12;
  constexpr auto reciprocal = static_cast<int32_t>((int64_t{1} << (32 + shift)) / (2 * P::gamma2));
  const int32_t raised = canonical(r + P::gamma2);
  const int32_t high = multiply_high(raised, reciprocal) >> shift;
  return {high, raised - P::gamma2 - high * (2 * P::gamma2)};
}

// Algorithm 39 as signing needs it: whether HighBits(w1 2 gamma2 + low) differs from w1.  In: |low| < 2 gamma2.
template <class P, class T>
PQ_INLINE constexpr T make_hint(T low, T w1) {
  const T lowest = -P::gamma2 - less_mask(0, w1);  // only the range of w1 = 0 includes -gamma2
  return (less_mask(P::gamma2, low) | less_mask(low, lowest)) & 1;
}

// Algorithm 40, from line 3.  In: hint is 0 or 1.
template <class P>
PQ_INLINE constexpr int32_t use_hint(int32_t hint, Split<int32_t> split) {
  const int32_t stepped = split.high + (-hint & (less_mask(split.low, 1) | 1));  // r0 = 0 steps down
  if constexpr (std::has_single_bit(unsigned{P::w1_values})) return stepped & (P::w1_values - 1);
  return (stepped & less_mask(stepped, P::w1_values)) + (less_mask(stepped, 0) & P::w1_values);
}

// Algorithm 15: a half-byte below this limit is kept, and gives the coefficient below.
template <class P>
constexpr int32_t half_byte_limit = P::eta == 2 ? 15 : 9;

template <class P, class T>
PQ_INLINE constexpr T coefficient_from_half_byte(T b) {
  if constexpr (P::eta == 2) b -= 5 * (b * 13 >> 6);  // b mod 5, for b < 15
  return P::eta - b;
}

}  // namespace pqsign::mldsa
