// The products of the challenge c with s1, s2 and t0, on the int8 tensor cores.
//
// Extend both factors so that f(x + 256) = -f(x), and let H(a, b) be the sum over 0 <= x < 128 of
// s(a + 3 - x) c(b - 3 + x). That is half of the terms of coefficient a + b of c s, and H(a - 128, b + 128) is the
// other half. So sixteen offsets a and thirty-two offsets b give all of c s, as a 16 x 128 matrix of shifts of s times
// a 128 x 32 matrix of shifts of c: sixteen mma instructions, in time and at addresses that depend on neither factor.
//
// Lane 4g + t holds rows g and g + 8, which take a = 4g and 4g + 128. Column 2u + e of tile i takes b = u + 32e + 64i.
// So the lane receives coefficients 4g + t + 32j, its own strided slice. Of each run of sixteen x it supplies 4t to
// 4t + 3. The shifts of s are by whole words, so one table serves them all, and a warp reads 44 bytes of it at a time.
#pragma once

#include "engine/schemes/mldsa/gpu/slice.h"

namespace pqsign::mldsa::gpu {

class TensorProduct {
 public:
  // A factor whose coefficients fit a byte. reversed[y] is s(159 - y).
  struct alignas(32) Small {
    int8_t reversed[n + 32];
  };

  // A factor of up to 14 bits, as low + 128 high.
  struct Wide {
    Small low;
    Small high;
  };

  PQ_DEVICE static void prepare(Small& table, const Slice& s, Exchange& /*exchange*/) {
    const int first = 160 - slice_size * (lane_index() + 1);
    if (first >= 0) store(table.reversed + first, narrow(make_slice([&](int j) { return s[7 - j]; })));
    if (first < 32) store(table.reversed + (first + n), narrow(make_slice([&](int j) { return -s[7 - j]; })));
  }

  PQ_DEVICE static void prepare(Wide& table, const Slice& t0, Exchange& exchange) {
    prepare(table.low, make_slice([&](int j) { return t0[j] & 127; }), exchange);
    prepare(table.high, make_slice([&](int j) { return t0[j] >> 7; }), exchange);
  }

  // `c` has a byte for each coefficient, at an address that is a multiple of 8.
  PQ_DEVICE TensorProduct(const int8_t* c, Exchange& exchange) {
    uint8_t* extended = exchange.bytes() + n;  // c(x) for -n <= x < 2n
    const int own = slice_size * lane_index();
    const auto plus = load<uint64_t>(c + own);
    const uint64_t minus = plus ^ (plus & 0x0101010101010101) * 0xfe;  // each byte is 0, 1 or -1
    sync_warp();
    store(extended + own - n, minus);
    store(extended + own, plus);
    store(extended + own + n, minus);
    sync_warp();
    const int column = lane_index() / 4;
    const int first = column / 2 + 32 * (column % 2) - 3 + 4 * (lane_index() % 4);
    PQ_UNROLL
    for (int i = 0; i < shift_count; ++i) {
      const uint8_t* at = extended + (first & ~3) + run * i;
      shifts_[i] = funnel_right(load<uint32_t>(at), load<uint32_t>(at + 4), 8 * (first & 3));
    }
  }

  PQ_DEVICE Strided times(const Small& table) const {
    const int8_t* first = table.reversed + 28 - 4 * (lane_index() / 4) + 4 * (lane_index() % 4);  // of row g + 8
    MatrixSum sums[tiles] = {};
    PQ_UNROLL
    for (int r = 0; r < runs; r += 2) {
      const auto s = [&](int offset) { return load<uint32_t>(first + run * r + offset); };
      const MatrixA rows = {s(128), s(0), s(128 + run), s(run)};
      PQ_UNROLL
      for (int i = 0; i < tiles; ++i) {
        matrix_multiply_add(sums[i], rows, {shifts_[r + i * tile_runs], shifts_[r + i * tile_runs + 1]});
      }
    }
    return make_strided([&](int j) {
      const MatrixSum& near = sums[j / 2 % 2];
      const MatrixSum& far = sums[j / 2 % 2 + 2];  // b is 128 more
      const int e = j % 2;
      return j < 4 ? near[e] - far[2 + e] : near[2 + e] + far[e];
    });
  }

  PQ_DEVICE Strided times(const Wide& table) const {
    const Strided low = times(table.low);
    const Strided high = times(table.high);
    return make_strided([&](int j) { return low[j] + 128 * high[j]; });
  }

 private:
  static constexpr int run = 16;  // the values of x that four lanes supply in a word each
  static constexpr int runs = 128 / run;
  static constexpr int tiles = 4;
  static constexpr int tile_runs = 64 / run;  // how far the shifts of one tile lie from those of the next
  static constexpr int shift_count = runs + (tiles - 1) * tile_runs;

  // A byte for each coefficient.
  PQ_DEVICE static uint64_t narrow(const Slice& s) {
    uint64_t bytes = 0;
    PQ_UNROLL
    for (int j = 0; j < slice_size; ++j) bytes |= uint64_t{static_cast<uint8_t>(s[j])} << 8 * j;
    return bytes;
  }

  uint32_t shifts_[shift_count];
};

}  // namespace pqsign::mldsa::gpu
