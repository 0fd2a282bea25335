// The products of the challenge c with s1, s2 and t0, on the int8 tensor cores.
//
// Extend both factors so that f(x + 256) = -f(x). For any a and b, coefficient a + b of c s is then the sum over
// 0 <= x < 256 of c(a + x) s(b - x). With sixteen offsets a and sixteen offsets b that reach all 256 coefficients,
// that is a 16 x 256 matrix of shifts of c times a 256 x 16 matrix of shifts of s: sixteen mma instructions, in time
// and at addresses that depend on neither factor.
//
// Lane 4g + t holds rows g and g + 8, which take a = 32g and 32g + 2. Column 2u + e of half h takes b = 8u + 4h + e.
// So the lane receives coefficients 32g + 8t to 32g + 8t + 7, its own slice. It supplies x from 64t to 64t + 63.
#pragma once

#include "engine/schemes/mldsa/gpu/slice.h"

namespace pqsign::mldsa::gpu {

class TensorProduct {
 public:
  // A factor whose coefficients fit a byte. reversed[e][x] is s(32 + e - x): every shift is an aligned read of one row.
  struct alignas(8) Small {
    int8_t reversed[2][n + 32];
  };

  // A factor of up to 14 bits, as low + 128 high.
  struct Wide {
    Small low;
    Small high;
  };

  PQ_DEVICE static void prepare(Small& table, const Slice& s, Exchange& exchange) {
    sync_warp();
    exchange.write(s);
    sync_warp();
    for (int e = 0; e < 2; ++e) {
      for (int x = lane_index(); x < n + 32; x += warp_size) {
        const int at = 32 + e - x;
        table.reversed[e][x] = static_cast<int8_t>(at < 0 ? -exchange.coefficient(at + n) : exchange.coefficient(at));
      }
    }
  }

  PQ_DEVICE static void prepare(Wide& table, const Slice& t0, Exchange& exchange) {
    prepare(table.low, make_slice([&](int j) { return t0[j] & 127; }), exchange);
    prepare(table.high, make_slice([&](int j) { return t0[j] >> 7; }), exchange);
  }

  // `c` has a byte for each coefficient, at an address that is a multiple of 4.
  PQ_DEVICE TensorProduct(const int8_t* c, Exchange& /*exchange*/) {
    const int first = 32 * (lane_index() / 4) + 64 * (lane_index() % 4);
    uint32_t words[2 * steps + 1];
    PQ_UNROLL
    for (int w = 0; w <= 2 * steps; ++w) {
      const int group = first + w / 8 * 32;  // the sign changes only between groups of 32
      const auto word = load<uint32_t>(c + group % n + w % 8 * 4);
      words[w] = word ^ (word & 0x01010101) * (group < n ? 0 : 0xfe);  // each byte is 0, 1 or -1
    }
    PQ_UNROLL
    for (int m = 0; m < steps; ++m) {
      const uint32_t* at = &words[2 * m];
      shifts_[m] = {at[0], funnel_right(at[0], at[1], 16), at[1], funnel_right(at[1], at[2], 16)};
    }
  }

  PQ_DEVICE Slice times(const Small& table) const {
    const int column = lane_index() / 4;
    const int8_t* first = &table.reversed[column % 2][24 + 64 * (lane_index() % 4) - 8 * (column / 2)];
    MatrixSum halves[2] = {};
    auto before = static_cast<uint32_t>(load<uint64_t>(first) >> 32);
    PQ_UNROLL
    for (int m = 0; m < steps; ++m) {
      const auto pair = load<uint64_t>(first + 8 * (m + 1));
      const auto low = static_cast<uint32_t>(pair);
      const auto high = static_cast<uint32_t>(pair >> 32);
      matrix_multiply_add(halves[0], shifts_[m], {low, high});
      matrix_multiply_add(halves[1], shifts_[m], {before, low});
      before = high;
    }
    return make_slice([&](int j) { return halves[j / 4][j % 4]; });
  }

  PQ_DEVICE Slice times(const Wide& table) const {
    const Slice low = times(table.low);
    const Slice high = times(table.high);
    return make_slice([&](int j) { return low[j] + 128 * high[j]; });
  }

 private:
  static constexpr int steps = n / 32;

  MatrixA shifts_[steps];
};

}  // namespace pqsign::mldsa::gpu
