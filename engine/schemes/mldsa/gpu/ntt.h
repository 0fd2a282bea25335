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
    forward_layers<0, 1>(w);
    w = regroup<32, 4>(w, exchange);
    forward_layers<0, 8>(w);
    w = regroup<4, 1>(w, exchange);
    forward_layers<1, 32>(w);
    return w;
  }

  // The input's range and the scale are those of mldsa::inverse_ntt.  Out: -q/4 < w < 5q/4.
  PQ_DEVICE static Strided inverse(Slice w, Exchange& exchange) {
    inverse_layers<1, 32>(w);
    w = regroup<1, 4>(w, exchange);
    inverse_layers<0, 8>(w);
    w = regroup<4, 32>(w, exchange);
    inverse_layers<1, 1>(w);
    constexpr Factor scale = make_factor(inverse_ntt_scale);
    constexpr Factor scaled_zeta = make_factor(inverse_ntt_scale * zeta(1));
    PQ_UNROLL
    for (int j = 0; j < 4; ++j) {
      inverse_butterfly(w[j], w[j + 4], scaled_zeta);
      w[j] = multiply(w[j], scale);
    }
    return {w};
  }

 private:
  // Three layers are `Trees` trees of butterflies side by side, whose roots use the zetas from `Trees` up. A tree's
  // nodes count from 1, and the children of i are 2i and 2i + 1. The inverse takes each layer's zetas in falling order.
  // They lie so that a lane finds all of its own from one address, two at a time.
  template <int Trees>
  struct alignas(16) Zetas {
    Factor pairs[4][Trees][2] = {};

    PQ_INLINE constexpr explicit Zetas(bool inverse) {
      for (int node = 1; node < 8; ++node) {
        const int width = node < 2 ? 1 : node < 4 ? 2 : 4;
        for (int tree = 0; tree < Trees; ++tree) {
          const int place = tree * width + node - width;
          const int m = inverse ? 2 * Trees * width - 1 - place : Trees * width + place;
          pairs[node / 2][tree][node % 2] = make_factor(zeta(m));
        }
      }
    }
  };

  template <int Trees, bool Inverse>
  PQ_DEVICE static Factor zeta_at(int node) {
    static constexpr Zetas<Trees> zetas(Inverse);
    return zetas.pairs[node / 2][lane_index() / (warp_size / Trees)][node % 2];
  }

  // mldsa::butterfly, with one of its additions made by the multiplier.
  PQ_DEVICE static void fused_butterfly(int32_t& a, int32_t& b, Factor zeta) {
    const auto multiple = static_cast<uint32_t>(multiply_high(b, zeta.quotient));
    const int32_t sum = multiply_add(multiple, -q, multiply_add(b, zeta.value, a));
    b = a + a - sum;
    a = sum;
  }

  // Levels `Top` to 2 of this lane's tree.
  template <int Top, int Trees>
  PQ_DEVICE static void forward_layers(Slice& w) {
    PQ_UNROLL
    for (int level = Top; level < 3; ++level) {
      const int len = 4 >> level;
      PQ_UNROLL
      for (int j = 0; j < slice_size; ++j) {
        if ((j & len) == 0) fused_butterfly(w[j], w[j + len], zeta_at<Trees, false>((1 << level) + j / (2 * len)));
      }
    }
  }

  // The same levels undone.
  template <int Top, int Trees>
  PQ_DEVICE static void inverse_layers(Slice& w) {
    PQ_UNROLL
    for (int level = 2; level >= Top; --level) {
      const int len = 4 >> level;
      PQ_UNROLL
      for (int j = 0; j < slice_size; ++j) {
        if ((j & len) == 0) inverse_butterfly(w[j], w[j + len], zeta_at<Trees, true>((1 << level) + j / (2 * len)));
      }
    }
  }
};

}  // namespace pqsign::mldsa::gpu
