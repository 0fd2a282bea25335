// A polynomial of 256 coefficients spread over a warp: lane i holds coefficients 8i to 8i + 7. All 32 lanes make each
// call together.
#pragma once

#include <type_traits>

#include "engine/core/gpu/simt.h"

namespace pqsign::gpu {

constexpr int slice_size = 8;
using Slice = std::array<int32_t, slice_size>;

PQ_DEVICE Slice join(const Quad& low, const Quad& high) {
  return {low.values[0],  low.values[1],  low.values[2],  low.values[3],
          high.values[0], high.values[1], high.values[2], high.values[3]};
}

PQ_DEVICE Quad quad_of(const Slice& slice, int first) {
  return {{slice[first], slice[first + 1], slice[first + 2], slice[first + 3]}};
}

// Shared memory through which the lanes of one warp trade coefficients. Four spare words after every 32 keep each
// pattern of access that the NTT uses free of bank conflicts.
struct alignas(16) Exchange {
  int32_t words[slice_size * (warp_size + 4)];

  PQ_DEVICE int32_t& coefficient(uint32_t i) { return words[i + i / 32 * 4]; }
  PQ_DEVICE uint8_t* bytes() { return reinterpret_cast<uint8_t*>(words); }

  PQ_DEVICE void write(const Slice& slice) {
    int32_t* own = &coefficient(slice_size * lane_index());
    store(own, quad_of(slice, 0));
    store(own + 4, quad_of(slice, 4));
  }

  PQ_DEVICE Slice read() {
    const int32_t* own = &coefficient(slice_size * lane_index());
    return join(load_shared_quad(own), load_shared_quad(own + 4));
  }
};

template <class Function>
PQ_DEVICE Slice make_slice(Function coefficient) {
  Slice slice;
  PQ_UNROLL
  for (int j = 0; j < slice_size; ++j) slice[j] = coefficient(j);
  return slice;
}

// FIPS 204, Algorithm 18, and FIPS 203, Algorithm 6, from any address. Eight coefficients fill `Bits` bytes, so each
// lane reads its own.
template <int Bits>
PQ_DEVICE Slice simple_bit_unpack(const uint8_t* packed) {
  constexpr int count = divide_up(Bits, 4);
  const auto words = load_unaligned<count>(packed + Bits * lane_index());
  return make_slice([&](int j) {
    const int word = j * Bits / 32;
    const uint32_t next = words[word + 1 < count ? word + 1 : word];
    return static_cast<int32_t>(funnel_right(words[word], next, j * Bits % 32) & ((1U << Bits) - 1));
  });
}

// Its inverse, to an address that is a multiple of 4.
template <int Bits>
PQ_DEVICE void simple_bit_pack(const Slice& w, uint8_t* packed) {
  uint32_t words[divide_up(Bits, 4) + 1] = {};
  PQ_UNROLL
  for (int j = 0; j < slice_size; ++j) {
    const uint64_t placed = uint64_t{static_cast<uint32_t>(w[j])} << j * Bits % 32;
    words[j * Bits / 32] |= static_cast<uint32_t>(placed);
    if (j * Bits % 32 + Bits > 32) words[j * Bits / 32 + 1] |= static_cast<uint32_t>(placed >> 32);
  }
  using Unit = std::conditional_t<Bits % 4 == 0, uint32_t, std::conditional_t<Bits % 2 == 0, uint16_t, uint8_t>>;
  PQ_UNROLL
  for (int at = 0; at < Bits; at += sizeof(Unit)) {
    store(packed + Bits * lane_index() + at, static_cast<Unit>(words[at / 4] >> 8 * (at % 4)));
  }
}

}  // namespace pqsign::gpu
