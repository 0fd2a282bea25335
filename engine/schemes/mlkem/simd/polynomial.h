// Polynomials of 16-bit coefficients, vectorised within each. Both domains keep the standard's order, so a 32-bit lane
// holds a pair: the two coefficients that the NTT never separates. R is 2^16.
#pragma once

#include <cstring>

#include "engine/core/lanes/common.h"
#include "engine/schemes/mlkem/field.h"

namespace pqsign::mlkem::simd {

template <class L>
class Arithmetic {
 public:
  using Vec = typename L::ShortVec;
  static constexpr int width = 2 * L::width;
  static constexpr int vectors = n / width;

  // Encoding may write, and decoding read, this many bytes past a polynomial.
  static constexpr int overrun = 16;

  struct Poly {
    Vec at[vectors];
  };

  // The sampler of the matrix writes past the end.
  struct Entry : Poly {
    Vec spare;
  };

  // A polynomial in T_q, ready to multiply others: its pairs (b0, b1) as (b0, b1 gamma) and as (b1, b0).
  struct Multiplier {
    Poly direct;
    Poly crossed;
  };

  // Algorithm 9.  In: |f| < q.  Out: |f| < 7q.
  static void ntt(Poly& f) {
    if constexpr (vectors > held) forward_layer<n / 4, vectors>(f.at, 0);
    for (int first = 0; first < vectors; first += held) {
      Vec v[held];
      copy(v, f.at + first);
      forward_layers<held / 2 * L::width>(v, first / 2);
      copy(f.at + first, v);
    }
  }

  // Algorithm 10, times R, which undoes the factor of dot().  In: |f| < 5q.  Out: |f| < 2q.
  static void inverse_ntt(Poly& f) {
    static constexpr Factor scale([](int) { return inverse_of_128 * r; });
    for (int first = 0; first < vectors; first += held) {
      Vec v[held];
      PQ_UNROLL
      for (int i = 0; i < held; ++i) v[i] = multiply(f.at[first + i], scale);
      inverse_layers<held / 2 * L::width>(v, first / 2);
      copy(f.at + first, v);
    }
    if constexpr (vectors > held) inverse_layer<n / 4, vectors>(f.at, 0);
  }

  static void prepare(Multiplier& out, const Poly& b) {
    static constexpr auto gammas =
        factors<vectors>([](int i, int lane) { return lane % 2 == 0 ? 1 : gamma(i * L::width + lane / 2); });
    PQ_UNROLL
    for (int i = 0; i < vectors; ++i) {
      out.direct.at[i] = multiply(b.at[i], gammas[i]);
      out.crossed.at[i] = Vec(Pairs(b.at[i]) << 16 | Pairs(b.at[i]) >> 16);
    }
  }

  // The sum of K products, over R.  In: 0 <= a < 2^12, |b| < 7q.  Out: |sum| < 5q.
  template <int K>
  static void dot(Poly& sum, const Entry* a, const Multiplier* b) {
    for (int i = 0; i < vectors; ++i) {
      typename L::Vec even{};
      typename L::Vec odd{};
      PQ_UNROLL
      for (int j = 0; j < K; ++j) {
        even += L::multiply_pairs(a[j].at[i], b[j].direct.at[i]);
        odd += L::multiply_pairs(a[j].at[i], b[j].crossed.at[i]);
      }
      const Vec low = L::alternate(Vec(even), Vec(Pairs(odd) << 16));
      const Vec high = L::alternate(Vec(Pairs(even) >> 16), Vec(odd));
      sum.at[i] = high - L::multiply_high(L::multiply_low(low, splat(q_inverse)), splat(q));
    }
  }

  // In: |a| < 5q.  Out: a R, in (-q, q).
  PQ_INLINE static Vec times_r(Vec a) {
    static constexpr Factor factor([](int) { return r; });
    return multiply(a, factor);
  }

  // In: any a.  Out: in [0, q).
  PQ_INLINE static Vec canonical(Vec a) {
    a = reduce(a);
    return a + (a >> 15 & q);
  }

  // Equation 4.7.  In: 0 <= x < q. The estimate is under 0.41 too low before rounding, so at most 1 after.
  template <int D>
  PQ_INLINE static Vec compress(Vec x) {
    const Vec estimate = L::multiply_high(x << 3, splat((1 << (D + 13)) / q));
    const auto remainder = Vec((UnsignedVec(x) << D) - UnsignedVec(L::multiply_low(estimate, splat(q))));
    return (estimate - (remainder > q / 2)) & ((1 << D) - 1);
  }

  // Equation 4.8.
  template <int D>
  PQ_INLINE static Vec decompress(Vec y) {
    return L::multiply_rounded(y << (15 - D), splat(q));
  }

  // Algorithms 5 and 6, on vector i of a polynomial. Encode the vectors in order.
  template <int Bits>
  PQ_INLINE static void encode(Vec a, uint8_t* packed, int i) {
    const auto shifts = Vec(Pairs{} + (1 | 65536 << Bits));
    L::template pack<2 * Bits>(L::multiply_pairs(a, shifts), packed + i * (width / 8 * Bits));
  }

  template <int Bits>
  PQ_INLINE static Vec decode(const uint8_t* packed, int i) {
    const auto pairs = Pairs(L::template unpack<2 * Bits>(packed + i * (width / 8 * Bits)));
    return L::alternate(Vec(pairs), Vec(pairs << (16 - Bits))) & ((1 << Bits) - 1);
  }

  // Algorithm 8.
  template <int Eta>
  PQ_INLINE static Vec noise(const uint8_t* bytes, int i) {
    return centered_binomial<Eta>(decode<2 * Eta>(bytes, i));
  }

 private:
  using Pairs = typename L::UnsignedVec;
  using UnsignedVec = typename L::UnsignedShortVec;

  static constexpr int32_t r = 65536 % q;
  static constexpr int16_t q_inverse = -3327;  // modulo R
  static_assert((q * q_inverse & 0xffff) == 1);
  static constexpr int held = 8;  // vectors that stay in registers through several layers

  // A constant for each lane, times R; and that times the inverse of q modulo R.
  struct alignas(Vec) Factor {
    int16_t value[width] = {};
    int16_t twisted[width] = {};

    constexpr Factor() = default;

    template <class OfLane>
    constexpr explicit Factor(OfLane of_lane) {
      for (int lane = 0; lane < width; ++lane) {
        value[lane] = static_cast<int16_t>(nearest_to_zero(int64_t{of_lane(lane)} * r));
        twisted[lane] = static_cast<int16_t>(value[lane] * q_inverse);
      }
    }
  };

  template <int Count, class OfLane>
  static constexpr std::array<Factor, Count> factors(OfLane of_lane) {
    std::array<Factor, Count> all;
    for (int i = 0; i < Count; ++i) all[i] = Factor([&](int lane) { return of_lane(i, lane); });
    return all;
  }

  // For the layer whose butterflies span `Length` pairs, by butterfly of two vectors.
  template <int Length, bool Inverse>
  PQ_INLINE static const Factor& twiddle(int butterfly) {
    static constexpr auto table = factors<vectors / 2>([](int i, int lane) {
      const int block = (n / 4 + i * L::width + lane / 2) / Length;
      return Inverse ? inverse_zeta(block) : zeta(block);
    });
    return table[butterfly];
  }

  PQ_INLINE static Vec splat(int16_t value) { return L::splat_short(value); }

  PQ_INLINE static void copy(Vec* to, const Vec* from) {
    PQ_UNROLL
    for (int i = 0; i < held; ++i) to[i] = from[i];
  }

  // Montgomery's product.  Out: |result| <= q/2 + |a|/39.
  PQ_INLINE static Vec multiply(Vec a, const Factor& factor) {
    const Vec multiple = L::multiply_low(a, *reinterpret_cast<const Vec*>(factor.twisted));
    return L::multiply_high(a, *reinterpret_cast<const Vec*>(factor.value)) - L::multiply_high(multiple, splat(q));
  }

  // Barrett's reduction.  In: any a.  Out: |result| <= q/2.
  PQ_INLINE static Vec reduce(Vec a) {
    const Vec quotient = L::multiply_rounded(L::multiply_high(a, splat(((1 << 26) + q / 2) / q)), splat(1 << 5));
    return Vec(UnsignedVec(a) - UnsignedVec(L::multiply_low(quotient, splat(q))));
  }

  // Calls `action(a, b, butterfly)` on the vectors that a layer joins. Those of a short layer are neighbours.
  template <int Length, int Count, class Action>
  PQ_INLINE static void for_each_butterfly(Vec* v, Action action) {
    constexpr int distance = Length < L::width ? 1 : Length / L::width;
    PQ_UNROLL
    for (int i = 0; i < Count / 2; ++i) {
      const int a = i / distance * 2 * distance + i % distance;
      action(v[a], v[a + distance], i);
    }
  }

  PQ_INLINE static typename L::Vec& pairs_of(Vec& a) { return reinterpret_cast<typename L::Vec&>(a); }

  // The exchanges of the short layers add up to an unzip, which the last one undoes.
  template <int Length, int Count>
  PQ_INLINE static void forward_layer(Vec* v, int first) {
    for_each_butterfly<Length, Count>(v, [&](Vec& a, Vec& b, int i) {
      if constexpr (Length < L::width) L::template exchange<Length>(pairs_of(a), pairs_of(b));
      const Vec t = multiply(b, twiddle<Length, false>(first + i));
      b = a - t;
      a += t;
      if constexpr (Length == 1) L::zip(pairs_of(a), pairs_of(b));
    });
  }

  // Sums double in each layer, from below 0.63q, so every third one reduces them.
  template <int Length, int Count>
  PQ_INLINE static void inverse_layer(Vec* v, int first) {
    for_each_butterfly<Length, Count>(v, [&](Vec& a, Vec& b, int i) {
      if constexpr (Length == 1) L::unzip(pairs_of(a), pairs_of(b));
      const Vec difference = a - b;
      a = Length == 4 || Length == 32 ? reduce(a + b) : a + b;
      b = multiply(difference, twiddle<Length, true>(first + i));
      if constexpr (Length < L::width) L::template exchange<Length>(pairs_of(a), pairs_of(b));
    });
  }

  template <int Longest>
  PQ_INLINE static void forward_layers(Vec* v, int first) {
    forward_layer<Longest, held>(v, first);
    if constexpr (Longest > 1) forward_layers<Longest / 2>(v, first);
  }

  template <int Longest>
  PQ_INLINE static void inverse_layers(Vec* v, int first) {
    if constexpr (Longest > 1) inverse_layers<Longest / 2>(v, first);
    inverse_layer<Longest, held>(v, first);
  }
};

}  // namespace pqsign::mlkem::simd
