// c s1 and c s2 without the NTT: the sum of tau shifts of s, a byte for each coefficient. This is the packed sparse
// product of Zheng et al. (PSPM); the signer adds their early evaluation, by checking each polynomial as it comes.
// The addresses read depend on c, which is public, and never on s.
#pragma once

#include "engine/schemes/mldsa/simd/sampling.h"

namespace pqsign::mldsa::simd {

template <class L, class P>
class SparseProduct {
 public:
  // -s, s, -s: the product of s with any X^i or -X^i is 256 adjacent bytes of it.
  struct alignas(64) Table {
    int8_t bytes[3 * n];
  };

  static void prepare(Table& table, Poly<L>& s) {
    for (int j = 0; j < n; ++j) {
      table.bytes[n + j] = static_cast<int8_t>(s.coefficients()[j]);
      table.bytes[j] = table.bytes[2 * n + j] = static_cast<int8_t>(-s.coefficients()[j]);
    }
  }

  explicit SparseProduct(const Challenge<L, P>& c) {
    for (int term = 0; term < P::tau; ++term) offsets_[term] = n + n * c.negative(term) - c.position(term);
  }

  void times(Poly<L>& out, const Table& table) const {
    // A byte holds a sum of this many terms; ML-DSA-65 needs two sums.
    constexpr int run = 127 / P::eta;
    constexpr int runs = divide_up(P::tau, run);
    constexpr int vectors = n / sizeof(ByteVec);
    ByteVec sums[runs][vectors];
    for (int r = 0; r < runs; ++r) {
      ByteVec sum[vectors] = {};
      for (int term = r * run; term < P::tau && term < (r + 1) * run; ++term) {
        PQ_UNROLL
        for (int j = 0; j < vectors; ++j) {
          ByteVec shifted;
          std::memcpy(&shifted, table.bytes + offsets_[term] + j * sizeof shifted, sizeof shifted);
          sum[j] += shifted;
        }
      }
      PQ_UNROLL
      for (int j = 0; j < vectors; ++j) sums[r][j] = sum[j];
    }
    for (int j = 0; j < Poly<L>::size; ++j) {
      typename L::Vec total{};
      PQ_UNROLL
      for (const auto& sum : sums) total += L::widen(reinterpret_cast<const int8_t*>(sum) + j * L::width);
      out[j] = total;
    }
  }

 private:
  using ByteVec = typename L::ByteVec;

  int offsets_[P::tau];
};

}  // namespace pqsign::mldsa::simd
