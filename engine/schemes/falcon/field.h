// Arithmetic modulo q in 16 bits, and its NTT. Nothing here branches on or divides a coefficient.
//
// A type L supplies ShortVec, which is int16_t or a vector of them, and multiply_high and multiply_low on those.
#pragma once

#include "engine/schemes/falcon/parameters.h"
#include "engine/schemes/falcon/roots.h"

namespace pqsign::falcon {

struct OneShort {
  using ShortVec = int16_t;

  PQ_INLINE static ShortVec splat_short(int16_t value) { return value; }
  PQ_INLINE static ShortVec multiply_high(ShortVec a, ShortVec b) { return static_cast<ShortVec>(a * b >> 16); }
  PQ_INLINE static ShortVec multiply_low(ShortVec a, ShortVec b) { return static_cast<ShortVec>(a * b); }
};

constexpr int16_t q_inverse = -12287;  // modulo 2^16
static_assert(static_cast<int16_t>(q_inverse * q) == 1);

// For public constants only.
PQ_INLINE constexpr int32_t power_mod_q(int32_t base, int exponent) {
  int32_t result = 1;
  for (; exponent > 0; exponent /= 2, base = base * base % q) result = exponent % 2 == 1 ? result * base % q : result;
  return result;
}

// A public constant in Montgomery's form.
struct alignas(4) Factor {
  int16_t value;    // c 2^16 mod q, centred
  int16_t twisted;  // value / q mod 2^16
};

PQ_INLINE constexpr Factor make_factor(int32_t c) {
  const int32_t value = (c * (65536 % q) + q / 2) % q - q / 2;
  return {static_cast<int16_t>(value), static_cast<int16_t>(value * q_inverse)};
}

// 7 is a primitive 2048th root of unity. Entry k of the table is 7^reversed(k), or its inverse.
template <bool Inverse>
PQ_INLINE Factor ntt_root(int k) {
  static constexpr auto table = [] {
    std::array<Factor, 1024> roots{};
    const int32_t step = power_mod_q(7, Inverse ? 2047 : 1);
    for (int32_t i = 0, root = 1; i < 1024; ++i, root = root * step % q) roots[reversed<10>(i)] = make_factor(root);
    return roots;
  }();
  return table[k];
}

template <class L>
struct Field {
  using ShortVec = typename L::ShortVec;

  // Out: a mod q, with |result| <= q/2 + 1, and |result| < q/2 if |a| < 1.9 q.
  PQ_INLINE static ShortVec reduce(ShortVec a) {
    const auto quotient = ShortVec((L::multiply_high(a, L::splat_short(21844)) + 2048) >> 12);  // 2^28 / q
    return ShortVec(a - L::multiply_low(quotient, L::splat_short(q)));
  }

  // Out: a c mod q, |result| <= 0.75 q.
  PQ_INLINE static ShortVec multiply(ShortVec a, Factor c) {
    return montgomery(a, L::splat_short(c.value), L::splat_short(c.twisted));
  }

  // In: |a|, |b| <= 1.25 q.  Out: a b / 2^16 mod q, |result| <= 0.8 q.
  PQ_INLINE static ShortVec multiply(ShortVec a, ShortVec b) {
    return montgomery(a, b, L::multiply_low(b, L::splat_short(q_inverse)));
  }

  // In place, on anything that can be indexed. In: any values.  Out: |values| <= 1.25 q + 1.
  template <int LogN, class Poly>
  PQ_INLINE static void ntt(Poly a) {
    pass<false, LogN, 0, 3>(a);
    pass<false, LogN, 3, 3>(a);
    pass<false, LogN, 6, LogN - 6>(a);
  }

  // n times the inverse. In: |values| <= 1.3 q.  Out: |values| <= 0.75 q.
  template <int LogN, class Poly>
  PQ_INLINE static void inverse_ntt(Poly a) {
    pass<true, LogN, 6, LogN - 6>(a);
    pass<true, LogN, 3, 3>(a);
    pass<true, LogN, 0, 3>(a);
  }

  template <bool Inverse>
  PQ_INLINE static void butterfly(ShortVec& a, ShortVec& b, Factor root) {
    const ShortVec x = Inverse ? a : reduce(a);
    const ShortVec y = Inverse ? b : multiply(b, root);
    a = Inverse ? reduce(ShortVec(x + y)) : ShortVec(x + y);
    b = Inverse ? multiply(ShortVec(x - y), root) : ShortVec(x - y);
  }

 private:
  PQ_INLINE static ShortVec montgomery(ShortVec a, ShortVec b, ShortVec b_twisted) {
    return ShortVec(L::multiply_high(a, b) - L::multiply_high(L::multiply_low(a, b_twisted), L::splat_short(q)));
  }

  // Layers First to First + Count - 1, on 2^Count values at a time in registers.
  template <bool Inverse, int LogN, int First, int Count, class Poly>
  PQ_INLINE static void pass(Poly a) {
    constexpr int size = 1 << Count;
    constexpr int log_gap = LogN - First - Count;
    PQ_NO_UNROLL
    for (int i = 0; i < 1 << (LogN - Count); ++i) {
      const int block = i >> log_gap;
      const int start = (block << (LogN - First)) + (i & ((1 << log_gap) - 1));
      ShortVec v[size];
      PQ_UNROLL
      for (int k = 0; k < size; ++k) v[k] = a[start + (k << log_gap)];
      PQ_UNROLL
      for (int step = 0; step < Count; ++step) {
        const int layer = Inverse ? Count - 1 - step : step;
        const int half = size >> (layer + 1);
        PQ_UNROLL
        for (int k = 0; k < size; ++k) {
          if ((k & half) != 0) continue;
          const int root = (((1 << First) + block) << layer) + (k >> (Count - layer));
          butterfly<Inverse>(v[k], v[k + half], ntt_root<Inverse>(root));
        }
      }
      PQ_UNROLL
      for (int k = 0; k < size; ++k) a[start + (k << log_gap)] = v[k];
    }
  }
};

// 2^32 / a mod q, or 0 if a is 0, which is the inverse in Montgomery's form. In: |a| <= 1.25 q.
template <class L>
PQ_INLINE typename L::ShortVec montgomery_inverse(typename L::ShortVec a) {
  typename L::ShortVec power = a;
  for (int bit = 12; bit >= 0; --bit) {
    power = Field<L>::multiply(power, power);
    if (((q - 2) >> bit & 1) != 0) power = Field<L>::multiply(power, a);
  }
  return power;
}

}  // namespace pqsign::falcon
