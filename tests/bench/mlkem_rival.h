// The NTT on the integer cores, which lost to the one in engine/mlkem/gpu. Eight coefficients a lane allow three layers
// in registers; between groups of layers the lanes trade coefficients through shared memory.
#pragma once

#include "engine/schemes/mlkem/gpu/plan.h"

namespace pqsign::mlkem::gpu {

class IntegerNtt {
 public:
  // In: |f| < q.  Out: |result| < 10q.
  PQ_DEVICE static Slice forward(Slice f, Exchange& exchange) {
    regroup<1, 32>(f, exchange);
    layers<false, 4, 1>(f, 1);
    regroup<32, 4>(f, exchange);
    layers<false, 4, 1>(f, 8 + lane_index() / 4);
    regroup<4, 1>(f, exchange);
    layers<false, 2, 2>(f, 32 + lane_index());
    return f;
  }

  // In: |f| < 2q.  Out: |result| < 2q.
  PQ_DEVICE static Slice inverse(Slice f, Exchange& exchange) {
    layers<true, 2, 2>(f, 32 + lane_index());
    regroup<1, 4>(f, exchange);
    layers<true, 4, 1>(f, 8 + lane_index() / 4);
    regroup<4, 32>(f, exchange);
    layers<true, 2, 1>(f, 1);
    constexpr Factor scale = make_factor(inverse_of_128);
    constexpr Factor scaled_zeta = make_factor(inverse_of_128 * inverse_zeta(1));
    PQ_UNROLL
    for (int j = 0; j < 4; ++j) {
      const int32_t difference = f[j] - f[j + 4];
      f[j] = multiply(f[j] + f[j + 4], scale);
      f[j + 4] = multiply(difference, scaled_zeta);
    }
    regroup<32, 1>(f, exchange);
    return f;
  }

 private:
  // The layers that join a lane's values from `Longest` down to `Shortest` apart. The one 4 apart has factor `first`.
  template <bool Inverse, int Longest, int Shortest>
  PQ_DEVICE static void layers(Slice& f, int first) {
    static constexpr auto factors = tabulate([](int i) { return make_factor(Inverse ? inverse_zeta(i) : zeta(i)); });
    if constexpr (Inverse && Longest > Shortest) layers<Inverse, Longest / 2, Shortest>(f, first);
    PQ_UNROLL
    for (int i = 0; i < slice_size / 2; ++i) {
      int32_t& a = f[i / Longest * 2 * Longest + i % Longest];
      int32_t& b = (&a)[Longest];
      const Factor factor = factors[first * (4 / Longest) + i / Longest];
      const int32_t t = Inverse ? b : multiply(b, factor);
      b = Inverse ? multiply(a - t, factor) : a - t;
      a += t;
    }
    if constexpr (!Inverse && Longest > Shortest) layers<Inverse, Longest / 2, Shortest>(f, first);
  }

  // Where a lane's value j lies in the Exchange while the lane holds every `Stride`th coefficient.
  template <int Stride>
  PQ_DEVICE static int32_t& place(Exchange& exchange, int j) {
    const uint32_t lane = lane_index();
    return (
        &exchange.coefficient(lane / Stride * Stride * slice_size + lane % Stride))[j * Stride + j * Stride / 32 * 4];
  }

  template <int From, int To>
  PQ_DEVICE static void regroup(Slice& f, Exchange& exchange) {
    sync_warp();
    if constexpr (From == 1) {
      exchange.write(f);
    } else {
      PQ_UNROLL
      for (int j = 0; j < slice_size; ++j) place<From>(exchange, j) = f[j];
    }
    sync_warp();
    f = To == 1 ? exchange.read() : make_slice([&](int j) { return place<To>(exchange, j); });
  }
};

}  // namespace pqsign::mlkem::gpu
