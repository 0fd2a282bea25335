// A polynomial spread over a warp: lane i holds coefficients 8i to 8i + 7. All 32 lanes make each call together.
#pragma once

#include <type_traits>

#include "engine/gpu/simt.h"
#include "engine/mldsa/field.h"

namespace pqsign::mldsa::gpu {

using namespace pqsign::gpu;

constexpr int slice_size = n / warp_size;
using Slice = std::array<int32_t, slice_size>;

struct alignas(16) Quad {
  int32_t values[4];
};

PQ_DEVICE Slice join(const Quad& low, const Quad& high) {
  return {low.values[0],  low.values[1],  low.values[2],  low.values[3],
          high.values[0], high.values[1], high.values[2], high.values[3]};
}

PQ_DEVICE Quad quad_of(const Slice& slice, int first) {
  return {{slice[first], slice[first + 1], slice[first + 2], slice[first + 3]}};
}

// A polynomial in device memory, ordered so that a warp reads each half with one coalesced load.
struct StoredPoly {
  Quad halves[2][warp_size];

  PQ_DEVICE Slice read() const { return join(halves[0][lane_index()], halves[1][lane_index()]); }

  PQ_DEVICE void write(const Slice& slice) {
    halves[0][lane_index()] = quad_of(slice, 0);
    halves[1][lane_index()] = quad_of(slice, 4);
  }

  PQ_DEVICE int32_t& coefficient(uint32_t i) { return halves[i / 4 % 2][i / slice_size].values[i % 4]; }
};

// Shared memory through which the lanes of one warp trade coefficients. Four spare words after every 32 keep each
// pattern of access that the NTT uses free of bank conflicts.
struct alignas(16) Exchange {
  int32_t words[n + n / 8];

  PQ_DEVICE int32_t& coefficient(uint32_t i) { return words[i + i / 32 * 4]; }
  PQ_DEVICE uint8_t* bytes() { return reinterpret_cast<uint8_t*>(words); }

  PQ_DEVICE void write(const Slice& slice) {
    int32_t* own = &coefficient(slice_size * lane_index());
    store(own, quad_of(slice, 0));
    store(own + 4, quad_of(slice, 4));
  }

  PQ_DEVICE Slice read() {
    const int32_t* own = &coefficient(slice_size * lane_index());
    return join(load<Quad>(own), load<Quad>(own + 4));
  }
};

template <class Function>
PQ_DEVICE Slice make_slice(Function coefficient) {
  Slice slice;
  PQ_UNROLL
  for (int j = 0; j < slice_size; ++j) slice[j] = coefficient(j);
  return slice;
}

// Whether any coefficient of the whole polynomial has |w| >= bound.
PQ_DEVICE bool reaches(const Slice& w, int32_t bound) {
  int32_t margins = 0;
  PQ_UNROLL
  for (int j = 0; j < slice_size; ++j) margins |= norm_margin(w[j], bound);
  return any_lane(margins < 0);
}

// From one signed byte for each coefficient, at an address that is a multiple of 4.
PQ_DEVICE Slice widen(const int8_t* bytes) {
  const int8_t* own = bytes + slice_size * lane_index();
  const uint32_t words[2] = {load<uint32_t>(own), load<uint32_t>(own + 4)};
  return make_slice([&](int j) { return static_cast<int8_t>(words[j / 4] >> 8 * (j % 4)); });
}

// FIPS 204, Algorithm 18, from any address. Eight coefficients fill `Bits` bytes, so each lane reads its own.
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

// Algorithm 19.
template <int Bits>
PQ_DEVICE Slice bit_unpack(const uint8_t* packed, int32_t b) {
  const Slice raw = simple_bit_unpack<Bits>(packed);
  return make_slice([&](int j) { return b - raw[j]; });
}

// Algorithm 16, to an address that is a multiple of 4.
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

// Algorithm 17.
template <int Bits>
PQ_DEVICE void bit_pack(const Slice& w, int32_t b, uint8_t* packed) {
  simple_bit_pack<Bits>(make_slice([&](int j) { return b - w[j]; }), packed);
}

// `Count` polynomials in registers. set() takes an index that need not be a constant, so that the loop that fills
// them can stay rolled.
template <int Count>
struct SliceVector {
  Slice slices[Count] = {};

  PQ_DEVICE void set(int index, const Slice& slice) {
    PQ_UNROLL
    for (int i = 0; i < Count; ++i) {
      if (i == index) slices[i] = slice;
    }
  }
};

// A sum of products in T_q. Its ranges are those of mldsa::dot.
struct ProductSum {
  int64_t sums[slice_size] = {};

  PQ_DEVICE void add(const Slice& a, const Slice& b) {
    PQ_UNROLL
    for (int j = 0; j < slice_size; ++j) wide_multiply_add(sums[j], a[j], b[j]);
  }

  template <int Count>
  PQ_DEVICE void add(const StoredPoly* row, const SliceVector<Count>& vector) {
    PQ_UNROLL
    for (int i = 0; i < Count; ++i) add(row[i].read(), vector.slices[i]);
  }

  PQ_DEVICE Slice reduce() const {
    return make_slice([&](int j) { return montgomery_reduce(sums[j]); });
  }
};

}  // namespace pqsign::mldsa::gpu
