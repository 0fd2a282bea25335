// ML-KEM's polynomials, each spread over a warp. All 32 lanes make each call together.
#pragma once

#include "engine/core/gpu/slice.h"
#include "engine/schemes/mlkem/field.h"

namespace pqsign::mlkem::gpu {

using namespace pqsign::gpu;

// A public constant, with the quotient that lets it be multiplied without a division (Shoup's method).
struct alignas(8) Factor {
  int32_t value;
  int32_t quotient;  // value 2^32 / q, rounded
};

PQ_INLINE constexpr Factor make_factor(int64_t constant) {
  const int32_t value = nearest_to_zero(constant);
  return {value, static_cast<int32_t>((value * (int64_t{1} << 32) + (value < 0 ? -q : q) / 2) / q)};
}

// In: any a.  Out: a * factor mod q, in (-q/4, 5q/4).
PQ_DEVICE int32_t multiply(int32_t a, Factor factor) {
  const auto multiple = static_cast<uint32_t>(multiply_high(a, factor.quotient));
  return static_cast<int32_t>(static_cast<uint32_t>(a) * static_cast<uint32_t>(factor.value) - multiple * uint32_t{q});
}

// An entry of the matrix A, in device memory.
struct alignas(16) Entry {
  uint16_t coefficients[n];

  PQ_DEVICE Slice read() const {
    const auto pairs = load<Quad>(coefficients + slice_size * lane_index());
    return make_slice([&](int j) { return j % 2 == 0 ? pairs.values[j / 2] & 0xffff : pairs.values[j / 2] >> 16; });
  }
};

// K polynomials in T_q, in registers, ready to multiply others.
template <int K>
class Multiplier {
 public:
  // In: |row(i)| < 10q.
  template <class Row>
  PQ_DEVICE explicit Multiplier(Row row) {
    static constexpr auto gammas = tabulate([](int i) { return make_factor(gamma(i)); });
    PQ_UNROLL
    for (int i = 0; i < K; ++i) {
      b_[i] = row(i);
      PQ_UNROLL
      for (int j = 0; j < pairs; ++j) b_gamma_[i][j] = multiply(b_[i][2 * j + 1], gammas[pairs * lane_index() + j]);
    }
  }

  // FIPS 203, Algorithm 11, summed over K products.  In: 0 <= row(i) < 2^12.  Out: in (-q/4, 5q/4).
  template <class Row>
  PQ_DEVICE Slice dot(Row row) const {
    Slice sum = {};
    PQ_UNROLL
    for (int i = 0; i < K; ++i) {
      const Slice a = row(i);
      PQ_UNROLL
      for (int j = 0; j < slice_size; j += 2) {
        sum[j] += a[j] * b_[i][j] + a[j + 1] * b_gamma_[i][j / 2];
        sum[j + 1] += a[j] * b_[i][j + 1] + a[j + 1] * b_[i][j];
      }
    }
    return make_slice([&](int j) { return reduce(sum[j]); });
  }

 private:
  static constexpr int pairs = slice_size / 2;

  Slice b_[K];
  int32_t b_gamma_[K][pairs];
};

PQ_DEVICE Slice add(const Slice& f, const Slice& g) {
  return make_slice([&](int j) { return f[j] + g[j]; });
}

// Row i of an encoded vector in T_q.
PQ_DEVICE Slice decode_row(const uint8_t* vector, int i) { return simple_bit_unpack<12>(vector + i * packed_size(12)); }

PQ_DEVICE void encode_row(const Slice& f, uint8_t* vector, int i) {
  simple_bit_pack<12>(make_slice([&](int j) { return canonical(f[j]); }), vector + i * packed_size(12));
}

template <int D>
PQ_DEVICE void compress_and_encode(const Slice& f, uint8_t* packed) {
  simple_bit_pack<D>(make_slice([&](int j) { return compress<D>(canonical(f[j])); }), packed);
}

template <int D>
PQ_DEVICE Slice decode_and_decompress(const uint8_t* packed) {
  const Slice y = simple_bit_unpack<D>(packed);
  return make_slice([&](int j) { return decompress<D>(y[j]); });
}

}  // namespace pqsign::mlkem::gpu
