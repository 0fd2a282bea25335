// A copy between the host's pinned memory and the device's that needs no copy engine.
#pragma once

#include "engine/core/gpu/slice.h"

namespace pqsign::gpu {

// Kernel: a thread for every sixteen bytes in turn.
struct SmallCopy {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 8;
  static constexpr size_t most_bytes = size_t{2} << 20;
  static constexpr size_t most_blocks = 128;  // enough to keep the link busy

  void* to;
  const void* from;
  size_t size;

  bool possible() const {
    const auto aligned = [](const void* address) { return reinterpret_cast<uintptr_t>(address) % sizeof(Quad) == 0; };
    return size > 0 && size <= most_bytes && aligned(to) && aligned(from);
  }

  PQ_INLINE uint32_t blocks() const {
    const size_t wanted = divide_up(size, block_threads * sizeof(Quad));
    return static_cast<uint32_t>(wanted < most_blocks ? wanted : most_blocks);
  }

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    auto* __restrict out = static_cast<uint8_t*>(to);
    const auto* __restrict in = static_cast<const uint8_t*>(from);
    const size_t whole = size - size % sizeof(Quad);
    const size_t step = size_t{blocks()} * block_threads * sizeof(Quad);
    for (size_t at = grid_thread_index() * sizeof(Quad); at < whole; at += step) store(out + at, load<Quad>(in + at));
    if (const size_t at = whole + grid_thread_index(); at < size) out[at] = in[at];
  }
};

}  // namespace pqsign::gpu
