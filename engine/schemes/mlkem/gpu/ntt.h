// ML-Cube's NTT on the tensor cores: two products with constant matrices, and a twist between them, all in registers.
//
// Write a coefficient's index as 32 r + 2 c + p before the transform, and as 32 u + 2 v + p after it. The root for
// (u, v) is 17^(row(u) + column(v)), and 16 column(v) is a multiple of 256. So for each parity p,
//
//   out[u, v] = sum over c of 17^(c column(v)) 17^(c row(u)) (sum over r of 17^(16 r row(u)) in[r, c]).
//
// A value is two signed bytes along the inner dimension, against constants that are premultiplied by 1 and 256. Those
// are cut into two signed bytes too, which gives two sums to combine. Lane 4 g + t holds mma's rows g and g + 8, and
// the rows and columns are numbered so that in T_q it has the usual slice: u = g, and v from 4 t.
#pragma once

#include "engine/schemes/mlkem/gpu/polynomial.h"

namespace pqsign::mlkem::gpu {

class TensorNtt {
  // One lane's share of the matrices, by byte of the constant.
  struct alignas(16) Constants {
    MatrixA wide[2];  // between c and v
    Factor twist[4];
    uint32_t narrow[2];  // between r and u
  };
  using Tables = std::array<Constants, warp_size>;

  PQ_INLINE static constexpr int row(int u) { return 2 * reverse_bits(u, 3) + 1; }
  PQ_INLINE static constexpr int column(int v) { return 16 * reverse_bits(v, 4); }

  // Two values of magnitude below 2^14, as two signed bytes each.
  PQ_INLINE static constexpr uint32_t digits(int32_t first, int32_t second) {
    return (static_cast<uint32_t>(first) + (static_cast<uint32_t>(second) << 16) + 0x80808080) ^ 0x80808080;
  }

  // One byte of each of the four constants that meet digits() of two values, which are to be multiplied by 17^exponent.
  PQ_INLINE static constexpr uint32_t constant_bytes(int byte, int first_exponent, int second_exponent) {
    uint32_t word = 0;
    for (int i = 0; i < 4; ++i) {
      const int32_t constant = nearest_to_zero(root_power(i < 2 ? first_exponent : second_exponent) << i % 2 * 8);
      word |= (digits(constant, 0) >> 8 * byte & 255) << 8 * i;
    }
    return word;
  }

  PQ_INLINE static constexpr Tables make_tables(bool inverse) {
    Tables tables{};
    for (int lane = 0; lane < warp_size; ++lane) {
      const int g = lane / 4;
      const int t = lane % 4;
      const auto narrow = [&](int inner) { return inverse ? -16 * g * row(inner) : 16 * inner * row(g); };
      for (int byte = 0; byte < 2; ++byte)
        tables[lane].narrow[byte] = constant_bytes(byte, narrow(2 * t), narrow(2 * t + 1));
      for (int i = 0; i < 4; ++i) {
        const auto wide = [&](int inner) {
          return inverse ? -(2 * g + i % 2) * column(inner) : inner * column(g / 2 * 4 + i % 2 * 2 + g % 2);
        };
        const int inner = 4 * t + i / 2 * 2;
        for (int byte = 0; byte < 2; ++byte)
          tables[lane].wide[byte][i] = constant_bytes(byte, wide(inner), wide(inner + 1));
        tables[lane].twist[i] = make_factor(inverse ? inverse_of_128 * root_power(-(2 * g + i / 2) * row(2 * t + i % 2))
                                                    : root_power((4 * t + i) * row(g)));
      }
    }
    return tables;
  }

 public:
  // In: |f| < 2q.  Out: |result| < 2q.
  PQ_DEVICE static Slice forward(const Slice& f, Exchange& exchange) {
    static constexpr Tables tables = make_tables(false);
    const Constants& own = tables[lane_index()];
    sync_warp();
    exchange.write(f);
    sync_warp();
    const Quad x[2] = {load<Quad>(columns(exchange, 0)), load<Quad>(columns(exchange, 1))};

    Slice w;  // u = g, and c from 4 t
    PQ_UNROLL
    for (int j = 0; j < 4; ++j) {
      MatrixSum sum = {};  // rows 8 to 15 are for the constants' high bytes
      matrix_multiply_add(sum, {own.narrow[0], own.narrow[1], 0, 0}, {digits(x[0].values[j], x[1].values[j]), 0});
      w[j] = multiply(sum[0] + 256 * sum[2], own.twist[j / 2]);
      w[4 + j] = multiply(sum[1] + 256 * sum[3], own.twist[2 + j / 2]);
    }

    const MatrixA by_parity = {digits(w[0], w[2]), digits(w[1], w[3]), digits(w[4], w[6]), digits(w[5], w[7])};
    PQ_UNROLL
    for (int half = 0; half < 2; ++half) {
      const MatrixSum sum = in_two_bytes([&](MatrixSum& part, int byte) {
        matrix_multiply_add(part, by_parity, {own.wide[byte][half], own.wide[byte][2 + half]});
      });
      PQ_UNROLL
      for (int i = 0; i < 4; ++i) w[4 * half + i % 2 * 2 + i / 2] = reduce(sum[i]);
    }
    return w;
  }

  // In: |f| < 2q.  Out: |result| < 2^24.
  PQ_DEVICE static Slice inverse(const Slice& f, Exchange& exchange) {
    static constexpr Tables tables = make_tables(true);
    const Constants& own = tables[lane_index()];
    Quad x[2];
    PQ_UNROLL
    for (int p = 0; p < 2; ++p) {
      const MatrixB by_v = {digits(f[p], f[2 + p]), digits(f[4 + p], f[6 + p])};
      MatrixSum w = in_two_bytes([&](MatrixSum& part, int byte) { matrix_multiply_add(part, own.wide[byte], by_v); });
      PQ_UNROLL
      for (int i = 0; i < 4; ++i) w[i] = multiply(w[i], own.twist[i]);  // c = 2 g + i / 2, and u = 2 t + i % 2

      const MatrixA by_u = {digits(w[0], w[1]), digits(w[2], w[3]), 0, 0};
      w = in_two_bytes([&](MatrixSum& part, int byte) { matrix_multiply_add(part, by_u, {own.narrow[byte], 0}); });
      PQ_UNROLL
      for (int i = 0; i < 4; ++i) x[i % 2].values[i / 2 * 2 + p] = w[i];
    }
    sync_warp();
    store(columns(exchange, 0), x[0]);
    store(columns(exchange, 1), x[1]);
    sync_warp();
    return exchange.read();
  }

 private:
  // Outside T_q, the products want a lane to hold c = 2 g and 2 g + 1 of row r = 2 t + i.
  PQ_DEVICE static int32_t* columns(Exchange& exchange, int i) {
    return &exchange.coefficient(32 * (lane_index() % 4 * 2 + i) + lane_index() / 4 * 4);
  }

  template <class Product>
  PQ_DEVICE static MatrixSum in_two_bytes(Product product) {
    MatrixSum low = {};
    MatrixSum high = {};
    product(low, 0);
    product(high, 1);
    PQ_UNROLL
    for (int i = 0; i < 4; ++i) low[i] += 256 * high[i];
    return low;
  }
};

}  // namespace pqsign::mlkem::gpu
