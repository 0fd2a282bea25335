// ML-DSA's polynomials, each spread over a warp. All 32 lanes make each call together.
#pragma once

#include <algorithm>

#include "engine/core/gpu/slice.h"
#include "engine/schemes/mldsa/field.h"

namespace pqsign::mldsa::gpu {

using namespace pqsign::gpu;
using pqsign::gpu::simple_bit_pack;  // the portable form has these names too
using pqsign::gpu::simple_bit_unpack;

// The other way to spread a polynomial: lane i holds coefficients i, i + 32 and so on. The NTT begins and its inverse
// ends in this order.
struct Strided {
  Slice values;

  PQ_DEVICE int32_t operator[](int j) const { return values[j]; }
};

template <class Function>
PQ_DEVICE Strided make_strided(Function coefficient) {
  return {make_slice(coefficient)};
}

// Where a lane's coefficient j lies in the Exchange while the lane holds every `Stride`th one.
template <int Stride>
PQ_DEVICE int32_t& place(Exchange& exchange, int j) {
  const uint32_t lane = lane_index();
  int32_t* first = &exchange.coefficient(lane / Stride * Stride * slice_size + lane % Stride);
  return first[j * Stride + j * Stride / 32 * 4];
}

// The lanes trade coefficients, from holding every `From`th one to holding every `To`th one.
template <int From, int To>
PQ_DEVICE Slice regroup(const Slice& w, Exchange& exchange) {
  sync_warp();
  if constexpr (From == 1) {
    exchange.write(w);
  } else {
    PQ_UNROLL
    for (int j = 0; j < slice_size; ++j) place<From>(exchange, j) = w[j];
  }
  sync_warp();
  if constexpr (To == 1) {
    return exchange.read();
  } else {
    return make_slice([&](int j) { return place<To>(exchange, j); });
  }
}

PQ_DEVICE Strided to_strided(const Slice& w, Exchange& exchange) { return {regroup<1, warp_size>(w, exchange)}; }
PQ_DEVICE Slice to_slice(const Strided& w, Exchange& exchange) { return regroup<warp_size, 1>(w.values, exchange); }

// A polynomial in device memory, ordered so that a warp reads each half with one coalesced load.
struct StoredPoly {
  Quad halves[2][warp_size];

  PQ_DEVICE Slice read() const { return join(halves[0][lane_index()], halves[1][lane_index()]); }

  PQ_DEVICE void write(const Slice& slice) {
    halves[0][lane_index()] = quad_of(slice, 0);
    halves[1][lane_index()] = quad_of(slice, 4);
  }

  // Coefficients 4i to 4i + 3, which are halves[i % 2][i / 2]. One multiplication moves both parts of i into place.
  PQ_DEVICE Quad& quad(uint32_t i) {
    const uint32_t offset = i * (sizeof halves[0] + sizeof(Quad) / 2) & (sizeof halves - sizeof(Quad));
    return *reinterpret_cast<Quad*>(reinterpret_cast<uint8_t*>(halves) + offset);
  }
};

// Whether any coefficient of the whole polynomial has |w| >= bound.
PQ_DEVICE bool reaches(const Strided& w, int32_t bound) {
  uint32_t largest = 0;  // of w + bound - 1, in which all that is too small wraps around
  PQ_UNROLL
  for (int j = 0; j < slice_size; ++j) largest = std::max(largest, static_cast<uint32_t>(w[j] + bound - 1));
  return any_lane(largest > static_cast<uint32_t>(2 * bound - 2));
}

// From one signed byte for each coefficient, at an address that is a multiple of 4.
PQ_DEVICE Slice widen(const int8_t* bytes) {
  const int8_t* own = bytes + slice_size * lane_index();
  const uint32_t words[2] = {load<uint32_t>(own), load<uint32_t>(own + 4)};
  return make_slice([&](int j) { return static_cast<int8_t>(words[j / 4] >> 8 * (j % 4)); });
}

PQ_DEVICE Strided widen_strided(const int8_t* bytes) {
  return make_strided([&](int j) { return bytes[lane_index() + warp_size * j]; });
}

// FIPS 204, Algorithm 19.
template <int Bits>
PQ_DEVICE Slice bit_unpack(const uint8_t* packed, int32_t b) {
  const Slice raw = simple_bit_unpack<Bits>(packed);
  return make_slice([&](int j) { return b - raw[j]; });
}

// Whether an address is known to be a multiple of 4.
enum class Aligned { No, Yes };

// Algorithm 19, in the strided order.
template <int Bits, Aligned Address = Aligned::No>
PQ_DEVICE Strided bit_unpack_strided(const uint8_t* packed, int32_t b) {
  constexpr bool straddles = Address == Aligned::No || 32 % Bits != 0;
  const auto skew = Address == Aligned::Yes ? 0 : static_cast<int>(reinterpret_cast<uintptr_t>(packed) % 4);
  const int bit = 8 * skew + Bits * lane_index();
  return make_strided([&](int j) {
    const uint8_t* at = packed - skew + bit / 32 * 4 + 4 * Bits * j;
    const uint32_t bits = funnel_right(load<uint32_t>(at), straddles ? load<uint32_t>(at + 4) : 0, bit);
    return b - static_cast<int32_t>(bits & ((1U << Bits) - 1));
  });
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
