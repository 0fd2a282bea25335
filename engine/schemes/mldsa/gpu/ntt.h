// The NTT of one polynomial by one warp, on the integer cores. Eight coefficients a lane allow three layers in
// registers; between groups of layers the lanes trade coefficients through shared memory.
#pragma once

#include "engine/schemes/mldsa/gpu/slice.h"

namespace pqsign::mldsa::gpu {

class IntegerNtt {
 public:
  // The ranges are those of mldsa::ntt.
  PQ_DEVICE static Slice forward(const Strided& strided, Exchange& exchange) {
    Slice w = strided.values;
    forward_layers<0>(w, 1);
    w = regroup<32, 4>(w, exchange);
    forward_layers<0>(w, 8 + lane_index() / 4);
    w = regroup<4, 1>(w, exchange);
    forward_layers<1>(w, 32 + lane_index());
    return w;
  }

  // The ranges and the scale are those of mldsa::inverse_ntt.
  PQ_DEVICE static Strided inverse(Slice w, Exchange& exchange) {
    inverse_layers<1>(w, 63 - lane_index());
    w = regroup<1, 4>(w, exchange);
    inverse_layers<0>(w, 15 - lane_index() / 4);
    w = regroup<4, 32>(w, exchange);
    inverse_layers<1>(w, 1);
    constexpr Factor scale = make_factor(inverse_ntt_scale);
    constexpr Factor scaled_zeta = make_factor(inverse_ntt_scale * zeta(1));
    PQ_UNROLL
    for (int j = 0; j < 4; ++j) {
      inverse_butterfly(w[j], w[j + 4], scaled_zeta);
      w[j] = multiply(w[j], scale);
    }
    return make_strided([&](int j) { return canonical(w[j]); });
  }

 private:
  PQ_DEVICE static Factor zeta_factor(int m) {
    alignas(32) static constexpr std::array<Factor, n> zetas = make_zetas();
    return zetas[m];
  }

  // mldsa::butterfly, with one of its additions made by the multiplier.
  PQ_DEVICE static void fused_butterfly(int32_t& a, int32_t& b, Factor zeta) {
    const auto multiple = static_cast<uint32_t>(multiply_high(b, zeta.quotient));
    const int32_t sum = multiply_add(multiple, -q, multiply_add(b, zeta.value, a));
    b = a + a - sum;
    a = sum;
  }

  // Levels `Top` to 2 of the tree of butterflies whose root uses zeta m. The children of m are 2m and 2m + 1.
  template <int Top>
  PQ_DEVICE static void forward_layers(Slice& w, int m) {
    PQ_UNROLL
    for (int level = Top; level < 3; ++level) {
      const int len = 4 >> level;
      PQ_UNROLL
      for (int j = 0; j < slice_size; ++j) {
        if ((j & len) == 0) fused_butterfly(w[j], w[j + len], zeta_factor((m << level) + j / (2 * len)));
      }
    }
  }

  // The same levels undone. Each takes its zetas in falling order.
  template <int Top>
  PQ_DEVICE static void inverse_layers(Slice& w, int m) {
    PQ_UNROLL
    for (int level = 2; level >= Top; --level) {
      const int len = 4 >> level;
      PQ_UNROLL
      for (int j = 0; j < slice_size; ++j) {
        if ((j & len) == 0) inverse_butterfly(w[j], w[j + len], zeta_factor(((m + 1) << level) - 1 - j / (2 * len)));
      }
    }
  }
};

}  // namespace pqsign::mldsa::gpu
