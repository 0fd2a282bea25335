// Clearing device memory. One launch wipes all of a batch's secrets, and it shares multiprocessors with the kernels of
// other streams.
#pragma once

#include <algorithm>

#include "engine/core/gpu/simt.h"

namespace pqsign::gpu {

// Kernel: a thread for every sixteen bytes in turn, of several arrays that each begin at a multiple of 16.
struct Zero {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 8;
  static constexpr uint32_t most_arrays = 8;
  static constexpr size_t block_bytes = size_t{64} << 10;  // fewer do not repay a block

  struct Array {
    void* start;
    size_t size;
  };

  uint32_t most_blocks;
  uint32_t count = 0;
  Array arrays[most_arrays] = {};

  Zero with(void* start, size_t size) const {
    assert(count < most_arrays);
    Zero more = *this;
    more.arrays[more.count++] = {start, size};
    return more;
  }

  PQ_INLINE uint32_t blocks() const {
    size_t total = 0;
    PQ_UNROLL
    for (const Array& array : arrays) total += array.size;
    return static_cast<uint32_t>(std::min<size_t>(total / block_bytes + 1, most_blocks));
  }

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t step = size_t{blocks()} * block_threads * sizeof(Quad);
    PQ_UNROLL
    for (const Array& array : arrays) {
      auto* bytes = static_cast<uint8_t*>(array.start);
      const size_t whole = array.size - array.size % sizeof(Quad);
      for (size_t at = grid_thread_index() * sizeof(Quad); at < whole; at += step) store(bytes + at, Quad{});
      if (const size_t at = whole + grid_thread_index(); at < array.size) bytes[at] = 0;
    }
  }
};

}  // namespace pqsign::gpu
