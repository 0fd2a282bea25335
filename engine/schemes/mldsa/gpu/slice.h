// ML-DSA's polynomials, each spread over a warp. All 32 lanes make each call together.
#pragma once

#include "engine/core/gpu/slice.h"
#include "engine/schemes/mldsa/field.h"

namespace pqsign::mldsa::gpu {

using namespace pqsign::gpu;
using pqsign::gpu::simple_bit_pack;  // the portable form has these names too
using pqsign::gpu::simple_bit_unpack;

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

// FIPS 204, Algorithm 19.
template <int Bits>
PQ_DEVICE Slice bit_unpack(const uint8_t* packed, int32_t b) {
  const Slice raw = simple_bit_unpack<Bits>(packed);
  return make_slice([&](int j) { return b - raw[j]; });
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
