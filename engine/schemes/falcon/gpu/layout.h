// How the kernels share out threads and memory.
#pragma once

#include "engine/core/gpu/simt.h"
#include "engine/schemes/falcon/team.h"

namespace pqsign::falcon::gpu {

using namespace pqsign::gpu;

// The teams of a GPU: see Alone.
struct Warp {
  template <class Action>
  PQ_DEVICE static void each(int count, Action action) {
    for (int i = lane_index(); i < count; i += warp_size) action(i);
    sync_warp();
  }

  template <class Compute, class... Arrays>
  PQ_DEVICE static void assign(int count, Compute compute, Arrays... arrays) {
    each(count, [&](int i) { scatter(compute(i), i, arrays...); });
  }
};

// A thread's arrays are in device memory, so it keeps the loads of several elements in flight.
struct Thread : Alone {
  template <class Compute, class... Arrays>
  PQ_DEVICE static void assign(int count, Compute compute, Arrays... arrays) {
    using Result = decltype(compute(0));
    constexpr int ahead = sizeof(Result) < 8 ? 16 : sizeof(Result) <= 32 ? 4 : 2;
    int i = 0;
    PQ_NO_UNROLL
    for (; i + ahead <= count; i += ahead) {
      Result results[ahead];
      PQ_UNROLL
      for (int k = 0; k < ahead; ++k) results[k] = compute(i + k);
      PQ_UNROLL
      for (int k = 0; k < ahead; ++k) scatter(results[k], i + k, arrays...);
    }
    PQ_NO_UNROLL
    for (; i < count; ++i) scatter(compute(i), i, arrays...);
  }
};

// An array of `Size` values for each of many threads. Those of a warp are interleaved, so its accesses are coalesced.
template <class T, int Size>
struct ThreadArrays {
  T* values;

  static size_t size_for(uint32_t threads) {
    return size_t{divide_up<uint32_t>(threads, warp_size)} * warp_size * Size;
  }

  PQ_DEVICE Array<T, warp_size> of(uint32_t thread) const {
    return {values + size_t{thread / warp_size} * warp_size * Size + thread % warp_size};
  }
};

}  // namespace pqsign::falcon::gpu
