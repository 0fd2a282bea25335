// The papers' techniques that lost to the ones in engine/schemes/mldsa/gpu. They have the same interfaces.
#pragma once

#include "engine/schemes/mldsa/gpu/plan.h"

namespace pqsign::mldsa::gpu {

// c s as NTT^-1(NTT(c) NTT(s)).
class NttProduct {
 public:
  using Small = StoredPoly;
  using Wide = StoredPoly;

  PQ_DEVICE static void prepare(StoredPoly& table, const Slice& s, Exchange& exchange) {
    table.write(IntegerNtt::forward(to_strided(s, exchange), exchange));
  }

  PQ_DEVICE NttProduct(const int8_t* c, Exchange& exchange)
      : exchange_(exchange), c_hat_(IntegerNtt::forward(widen_strided(c), exchange)) {}

  PQ_DEVICE Strided times(const StoredPoly& table) const {
    ProductSum sum;
    sum.add(c_hat_, table.read());
    const Strided product = IntegerNtt::inverse(sum.reduce(), exchange_);
    return make_strided([&](int j) { return centered(product[j]); });
  }

 private:
  Exchange& exchange_;
  Slice c_hat_;
};

// cuML-DSA's sum of tau shifts of s, with four biased coefficients packed in each word. t0 is too wide for it.
template <class P>
class PackedSparseProduct {
 public:
  // eta + (-s, s, -s), at each of the four alignments.
  struct Small {
    uint32_t copies[4][3 * n / 4];
  };
  using Wide = StoredPoly;

  PQ_DEVICE static void prepare(Small& table, const Slice& s, Exchange& exchange) {
    sync_warp();
    exchange.write(s);
    sync_warp();
    for (int at = lane_index(); at < 4 * 3 * n; at += warp_size) {
      const int x = at % (3 * n) + at / (3 * n);
      reinterpret_cast<uint8_t*>(&table)[at] = P::eta + (x / n == 1 ? 1 : -1) * exchange.coefficient(x % n);
    }
  }

  PQ_DEVICE static void prepare(Wide& table, const Slice& t0, Exchange& exchange) {
    NttProduct::prepare(table, t0, exchange);
  }

  // Lane i keeps the table offsets of terms i and i + 32.
  PQ_DEVICE PackedSparseProduct(const int8_t* c, Exchange& exchange) : c_(c), exchange_(exchange) {
    const Slice own = widen(c);
    uint32_t count = 0;
    PQ_UNROLL
    for (int j = 0; j < slice_size; ++j) count += own[j] & 1;
    uint32_t term = running_sum(count) - count;
    sync_warp();
    PQ_UNROLL
    for (int j = 0; j < slice_size; ++j) {
      const int start = (own[j] < 0 ? 2 * n : n) - slice_size * lane_index() - j;
      if (own[j] != 0) exchange.words[term++] = start % 4 * (3 * n / 4) + start / 4;
    }
    sync_warp();
    offsets_[0] = exchange.words[lane_index()];
    offsets_[1] = exchange.words[warp_size + lane_index()];
  }

  PQ_DEVICE Strided times(const Small& table) const {
    const uint32_t* own = reinterpret_cast<const uint32_t*>(&table) + 2 * lane_index();
    constexpr int run = 255 / (2 * P::eta);  // terms that a byte can sum
    uint32_t sums[2][2] = {};
    PQ_UNROLL
    for (int term = 0; term < P::tau; ++term) {
      const uint32_t* shifted = own + shuffle(offsets_[term / warp_size], term % warp_size);
      sums[term / run][0] += shifted[0];
      sums[term / run][1] += shifted[1];
    }
    const Slice product = make_slice([&](int j) {
      const auto byte = [&](int r) { return static_cast<int32_t>(sums[r][j / 4] >> 8 * (j % 4) & 255); };
      return byte(0) + byte(1) - P::beta;
    });
    return to_strided(product, exchange_);
  }

  PQ_DEVICE Strided times(const Wide& table) const {
    if (!transformed_) c_hat_ = IntegerNtt::forward(widen_strided(c_), exchange_);
    transformed_ = true;
    ProductSum sum;
    sum.add(c_hat_, table.read());
    const Strided product = IntegerNtt::inverse(sum.reduce(), exchange_);
    return make_strided([&](int j) { return centered(product[j]); });
  }

 private:
  const int8_t* c_;
  Exchange& exchange_;
  uint32_t offsets_[2];
  mutable bool transformed_ = false;
  mutable Slice c_hat_ = {};
};

// ML-Cube's NTT: the coefficients as a 16 x 16 matrix X, and ((M1 X) * M2) M3, where * is entry by entry. The first
// product's result stays in registers as the second's operand. A word of data is four signed bytes along the inner
// dimension, against constants that are premultiplied by powers of 256 and cut into three signed bytes.
class TensorNtt {
 public:
  PQ_DEVICE static Slice forward(const Strided& w, Exchange& exchange) {
    sync_warp();
    PQ_UNROLL
    for (int j = 0; j < slice_size; ++j) place<warp_size>(exchange, j) = w[j];
    transform<false>(exchange);
    return exchange.read();
  }

  PQ_DEVICE static Strided inverse(const Slice& w, Exchange& exchange) {
    sync_warp();
    exchange.write(w);
    transform<true>(exchange);
    return make_strided([&](int j) { return canonical(place<warp_size>(exchange, j)); });
  }

 private:
  struct alignas(16) Tables {
    uint32_t m1[3][2][warp_size][4];  // by byte of the constant, step along the inner dimension, lane
    uint32_t m3[3][2][warp_size][4];  // the same, for both halves of the columns
    Factor m2[4][warp_size][2];
  };

  // Output 16u + v is the value at 1753^(row(u) + column(v)), and 16 column(v) is a multiple of 512.
  PQ_INLINE static constexpr int reverse4(int i) { return (i & 1) << 3 | (i & 2) << 1 | (i & 4) >> 1 | i >> 3; }
  PQ_INLINE static constexpr int row(int u) { return 2 * reverse4(u) + 1; }
  PQ_INLINE static constexpr int column(int v) { return 32 * reverse4(v); }

  PQ_INLINE static constexpr uint32_t signed_bytes(int32_t value) { return (value + 0x808080U) ^ 0x808080U; }

  PQ_INLINE static constexpr uint32_t constant_word(int64_t value, int byte) {
    uint32_t word = 0;
    for (int i = 0; i < 4; ++i) {
      const auto scaled = static_cast<int32_t>(((value << 8 * i) + q / 2) % q - q / 2);
      word |= (signed_bytes(scaled) >> 8 * byte & 255) << 8 * i;
    }
    return word;
  }

  // The inverse works on the transpose of X.
  PQ_INLINE static constexpr Tables make_tables(bool inverse) {
    int64_t powers[512] = {1};
    for (int e = 1; e < 512; ++e) powers[e] = powers[e - 1] * 1753 % q;
    Tables tables{};
    for (int lane = 0; lane < warp_size; ++lane) {
      const int g = lane / 4;
      const int t = lane % 4;
      for (int i = 0; i < 8; ++i) {
        const int step = i / 4;
        const int upper = 8 * (i % 2) + g;
        const int inner1 = 8 * step + 4 * (i / 2 % 2) + t;
        const int inner3 = 8 * step + 2 * t + i % 2;
        const int outer3 = 8 * (i / 2 % 2) + g;
        const int64_t m1 = powers[(inverse ? -upper * column(inner1) : 16 * inner1 * row(upper)) & 511];
        const int64_t m3 = powers[(inverse ? -16 * outer3 * row(inner3) : inner3 * column(outer3)) & 511];
        for (int byte = 0; byte < 3; ++byte) {
          tables.m1[byte][step][lane][i % 4] = constant_word(m1, byte);
          tables.m3[byte][step][lane][i % 4] = constant_word(m3, byte);
        }
        tables.m2[i / 2][lane][i % 2] = make_factor(inverse ? powers[-outer3 * row(inner3) & 511] * inverse_ntt_scale
                                                            : powers[inner3 * row(outer3) & 511]);
      }
    }
    return tables;
  }

  PQ_DEVICE static int32_t combine(const MatrixSum (&sums)[3], int i) {
    constexpr Factor shift = make_factor(1 << 16);
    return sums[0][i] + sums[1][i] * 256 + multiply(sums[2][i], shift);
  }

  template <bool Inverse>
  PQ_DEVICE static void transform(Exchange& exchange) {
    static constexpr Tables tables = make_tables(Inverse);
    const int lane = opaque(lane_index());
    const int g = lane / 4;
    const int t = lane % 4;
    const auto entry = [&](int i, int j) -> int32_t& {
      return exchange.coefficient(Inverse ? 16 * j + i : 16 * i + j);
    };
    sync_warp();
    MatrixA middle[2];
    PQ_UNROLL
    for (int half = 0; half < 2; ++half) {
      MatrixSum sums[3] = {};
      PQ_UNROLL
      for (int step = 0; step < 2; ++step) {
        const MatrixB x = {signed_bytes(entry(8 * step + t, 8 * half + g)),
                           signed_bytes(entry(8 * step + 4 + t, 8 * half + g))};
        PQ_UNROLL
        for (int byte = 0; byte < 3; ++byte) {
          const uint32_t* m1 = tables.m1[byte][step][lane];
          matrix_multiply_add(sums[byte], {m1[0], m1[1], m1[2], m1[3]}, x);
        }
      }
      PQ_UNROLL
      for (int i = 0; i < 4; ++i) {
        middle[half][i / 2 + i % 2 * 2] =
            signed_bytes(multiply(combine(sums, i), tables.m2[2 * half + i / 2][lane][i % 2]));
      }
    }
    sync_warp();
    PQ_UNROLL
    for (int half = 0; half < 2; ++half) {
      MatrixSum sums[3] = {};
      PQ_UNROLL
      for (int i = 0; i < 6; ++i) {
        const uint32_t* m3 = tables.m3[i / 2][i % 2][lane] + 2 * half;
        matrix_multiply_add(sums[i / 2], middle[i % 2], {m3[0], m3[1]});
      }
      PQ_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int32_t value = combine(sums, i);
        entry(g + 8 * (i / 2), 8 * half + 2 * t + i % 2) = value - (value >> 23) * q;
      }
    }
    sync_warp();
  }
};

template <class NttType, class ProductType>
struct Rival : ShippedTechniques {
  using Ntt = NttType;
  using Product = ProductType;
};

}  // namespace pqsign::mldsa::gpu
