// Polynomials as vectors of lane type L: the NTT in registers, products and packing. Every routine has the ranges of
// its namesake in mldsa/polynomial.h.
#pragma once

#include <cstring>

#include "engine/core/lanes/common.h"
#include "engine/schemes/mldsa/field.h"

namespace pqsign::mldsa::simd {

// Packing may write, and unpacking read, this many bytes past a polynomial.
constexpr int packing_overrun = 16;

template <class L>
struct Poly {
  using Vec = typename L::Vec;
  static constexpr int size = n / L::width;

  Vec vectors[size];

  Vec& operator[](int j) { return vectors[j]; }
  const Vec& operator[](int j) const { return vectors[j]; }
  int32_t* coefficients() { return reinterpret_cast<int32_t*>(vectors); }
};

// For each layer whose butterflies lie within a vector (lengths 1, 2, 4 and 8), the zeta of each of its butterflies.
struct LaneZetas {
  alignas(64) int32_t values[4][n / 2];
  alignas(64) int32_t quotients[4][n / 2];
};

constexpr LaneZetas make_lane_zetas(bool inverse) {
  const std::array<Factor, n> zetas = make_zetas();
  LaneZetas table{};
  for (int layer = 0; layer < 4; ++layer) {
    for (int i = 0; i < n / 2; ++i) {
      const Factor factor = zetas[inverse ? (n >> layer) - 1 - (i >> layer) : (n / 2 + i) >> layer];
      table.values[layer][i] = factor.value;
      table.quotients[layer][i] = factor.quotient;
    }
  }
  return table;
}

inline constexpr std::array<Factor, n> zetas = make_zetas();
inline constexpr LaneZetas forward_lane_zetas = make_lane_zetas(false);
inline constexpr LaneZetas inverse_lane_zetas = make_lane_zetas(true);

template <class L>
class Arithmetic {
  using Vec = typename L::Vec;
  using Unsigned = typename L::UnsignedVec;
  using Word = typename L::Word;
  using Poly = simd::Poly<L>;

 public:
  // The first layers run across the polynomial's blocks of eight vectors, and the rest within each block.
  static void ntt(Poly& out, const Poly& in) {
    for (int j = 0; j < block; ++j) {
      Vec v[blocks];
      PQ_UNROLL
      for (int b = 0; b < blocks; ++b) v[b] = in[b * block + j];
      forward_layers<blocks>(v, 1);
      PQ_UNROLL
      for (int b = 0; b < blocks; ++b) out[b * block + j] = v[b];
    }
    for (int b = 0; b < blocks; ++b) {
      Vec v[block];
      PQ_UNROLL
      for (int j = 0; j < block; ++j) v[j] = out[b * block + j];
      forward_layers<block>(v, blocks + b);
      forward_lane_layers<L::width / 2>(v, b);
      PQ_UNROLL
      for (int j = 0; j < block; ++j) out[b * block + j] = v[j];
    }
  }

  static void inverse_ntt(Poly& w) {
    for (int b = 0; b < blocks; ++b) {
      Vec v[block];
      PQ_UNROLL
      for (int j = 0; j < block; ++j) v[j] = w[b * block + j];
      inverse_lane_layers<L::width / 2>(v, b);
      inverse_layers<block, 0>(v, 2 * blocks - 1 - b);
      PQ_UNROLL
      for (int j = 0; j < block; ++j) w[b * block + j] = v[j];
    }
    constexpr Factor scale = make_factor(inverse_ntt_scale);
    constexpr Factor scaled_zeta = make_factor(inverse_ntt_scale * zeta(1));
    for (int j = 0; j < block; ++j) {
      Vec v[blocks];
      PQ_UNROLL
      for (int b = 0; b < blocks; ++b) v[b] = w[b * block + j];
      inverse_layers<blocks, 1>(v, 1);
      PQ_UNROLL
      for (int b = 0; b < blocks / 2; ++b) {
        inverse_butterfly(v[b], v[b + blocks / 2], splat(scaled_zeta));
        v[b] = multiply(v[b], scale);
      }
      PQ_UNROLL
      for (int b = 0; b < blocks; ++b) w[b * block + j] = canonical(v[b]);
    }
  }

  // The products of even and of odd lanes are summed in 64 bits, and reduced once.
  template <int Count>
  static void dot(Poly& out, const Poly* a, const Poly* b) {
    for (int j = 0; j < Poly::size; ++j) {
      Word even{};
      Word odd{};
      PQ_UNROLL
      for (int i = 0; i < Count; ++i) {
        even += L::multiply_even(a[i][j], b[i][j]);
        odd += L::multiply_even(L::odd_lanes(a[i][j]), L::odd_lanes(b[i][j]));
      }
      out[j] = L::upper_halves(montgomery_step(even), montgomery_step(odd));
      assert(within(out[j], 1 - q, q));
    }
  }

  static void small_product(Poly& out, const Poly& a_hat, const Poly& b_hat) {
    dot<1>(out, &a_hat, &b_hat);
    inverse_ntt(out);
    for (Vec& v : out.vectors) v = centered(v);
  }

  PQ_INLINE static Vec multiply(Vec a, Factor factor) { return multiply(a, splat(factor)); }

  PQ_INLINE static Vec canonical(Vec a) {
    assert(within(a, 1 - q, 2 * q));
    const auto u = Unsigned(a);
    return Vec(minimum(minimum(u, u + q), u - q));
  }

  // Whether |w| >= bound anywhere, where `w(j)` gives vector j. The answer is as secret as w.
  template <class Vectors>
  PQ_INLINE static bool reaches(int32_t bound, Vectors w) {
    Vec margins{};
    for (int j = 0; j < Poly::size; ++j) margins |= norm_margin(w(j), bound);
    return L::signs(margins) != 0;
  }

  // Calls `take(j, vector)` for each vector of the packed polynomial, and reads nothing past it.
  template <int Bits, class Take>
  PQ_INLINE static void unpack(const uint8_t* packed, Take take) {
    constexpr int step = Bits * L::width / 8;
    constexpr int near_end = divide_up(L::unpack_overrun, step);
    for (int j = 0; j < Poly::size - near_end; ++j) take(j, L::template unpack<Bits>(packed + j * step));
    if constexpr (near_end > 0) {
      uint8_t end[near_end * step + L::unpack_overrun] = {};
      std::memcpy(end, packed + (Poly::size - near_end) * step, size_t{near_end} * step);
      for (int j = 0; j < near_end; ++j) take(Poly::size - near_end + j, L::template unpack<Bits>(end + j * step));
    }
  }

  template <int Bits>
  static void bit_unpack(Poly& out, const uint8_t* packed, int32_t b) {
    unpack<Bits>(packed, [&](int j, Vec v) { out[j] = b - v; });
  }

  // Packs the vectors that `w(j)` gives, asking for each once and in order. Bits is even. See packing_overrun.
  template <int Bits, class Vectors>
  PQ_INLINE static void pack(uint8_t* packed, Vectors w) {
    constexpr int step = Bits * L::width / 8;
    if constexpr (Bits < 8) {
      for (int j = 0; j < Poly::size; j += 4) {
        const Vec four[4] = {w(j), w(j + 1), w(j + 2), w(j + 3)};
        L::template pack_narrow<Bits>(four, packed + j * step);
      }
    } else {
      for (int j = 0; j < Poly::size; ++j) L::template pack<Bits>(w(j), packed + j * step);
    }
  }

 private:
  static constexpr int block = 8;
  static constexpr int blocks = Poly::size / block;

  struct Factors {
    Vec values;
    Vec quotients;
    Vec odd_quotients;
  };

  PQ_INLINE static Factors splat(Factor factor) {
    return {lanes::opaque(Vec{} + factor.value), Vec{} + factor.quotient, Vec{} + factor.quotient};
  }

  template <int Length>
  PQ_INLINE static Factors lane_factors(const LaneZetas& table, int pair) {
    constexpr int layer = std::countr_zero(unsigned{Length});
    const Vec quotients = reinterpret_cast<const Vec*>(table.quotients[layer])[pair];
    return {reinterpret_cast<const Vec*>(table.values[layer])[pair], quotients,
            Length == 1 ? L::odd_lanes(quotients) : quotients};
  }

  PQ_INLINE static Unsigned minimum(Unsigned a, Unsigned b) { return a < b ? a : b; }

  PQ_INLINE static Vec multiply(Vec a, const Factors& factors) {
    const Vec multiple = L::upper_halves(L::multiply_even(a, factors.quotients),
                                         L::multiply_even(L::odd_lanes(a), factors.odd_quotients));
    return Vec(Unsigned(a) * Unsigned(factors.values) - Unsigned(multiple) * lanes::opaque(Unsigned{} + q));
  }

  // Subtracts the multiple of q that clears the lower half.
  PQ_INLINE static Word montgomery_step(Word a) {
    const Word multiple = L::multiply_even(Vec(a), Vec{} + int32_t{q_inverse});
    return a - L::multiply_even(Vec(multiple), Vec{} + q);
  }

  PQ_INLINE static void butterfly(Vec& a, Vec& b, const Factors& zeta) {
    const Vec t = multiply(b, zeta);
    b = a - t;
    a += t;
  }

  PQ_INLINE static void inverse_butterfly(Vec& a, Vec& b, const Factors& zeta) {
    const Vec difference = b - a;
    a += b;
    b = multiply(difference, zeta);
  }

  // The tree of butterflies between `Count` vectors whose root uses zeta m. The children of m are 2m and 2m + 1.
  template <int Count>
  PQ_INLINE static void forward_layers(Vec* v, int m) {
    constexpr int levels = std::countr_zero(unsigned{Count});
    PQ_UNROLL
    for (int level = 0; level < levels; ++level) {
      const int len = Count / 2 >> level;
      PQ_UNROLL
      for (int j = 0; j < Count; ++j) {
        if ((j & len) == 0) butterfly(v[j], v[j + len], splat(zetas[(m << level) + j / (2 * len)]));
      }
    }
  }

  // The same tree undone, up to level `Top`.
  template <int Count, int Top>
  PQ_INLINE static void inverse_layers(Vec* v, int m) {
    PQ_UNROLL
    for (int level = std::countr_zero(unsigned{Count}) - 1; level >= Top; --level) {
      const int len = Count / 2 >> level;
      PQ_UNROLL
      for (int j = 0; j < Count; ++j) {
        if ((j & len) == 0) inverse_butterfly(v[j], v[j + len], splat(zetas[((m + 1) << level) - 1 - j / (2 * len)]));
      }
    }
  }

  // Each exchange puts the two inputs of every butterfly of a pair of vectors into the same lane.
  template <int Length>
  PQ_INLINE static void forward_lane_layers(Vec* v, int b) {
    PQ_UNROLL
    for (int j = 0; j < block; j += 2) {
      L::template exchange<Length>(v[j], v[j + 1]);
      butterfly(v[j], v[j + 1], lane_factors<Length>(forward_lane_zetas, (b * block + j) / 2));
      if constexpr (Length == 1) L::zip(v[j], v[j + 1]);
    }
    if constexpr (Length > 1) forward_lane_layers<Length / 2>(v, b);
  }

  template <int Length>
  PQ_INLINE static void inverse_lane_layers(Vec* v, int b) {
    if constexpr (Length > 1) inverse_lane_layers<Length / 2>(v, b);
    PQ_UNROLL
    for (int j = 0; j < block; j += 2) {
      if constexpr (Length == 1) L::unzip(v[j], v[j + 1]);
      inverse_butterfly(v[j], v[j + 1], lane_factors<Length>(inverse_lane_zetas, (b * block + j) / 2));
      L::template exchange<Length>(v[j], v[j + 1]);
    }
  }
};

}  // namespace pqsign::mldsa::simd
