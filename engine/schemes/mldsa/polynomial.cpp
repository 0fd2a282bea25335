#include "engine/schemes/mldsa/polynomial.h"

#include <cstring>

namespace pqsign::mldsa {
namespace {

constexpr std::array<Factor, n> zetas = make_zetas();

}  // namespace

NttPoly ntt(const Poly& w) {
  NttPoly w_hat{w};
  int m = 0;
  PQ_UNROLL
  for (int len = 128; len >= 1; len /= 2) {
    for (int start = 0; start < n; start += 2 * len) {
      const Factor z = zetas[++m];
      for (int j = 0; j < len; ++j) butterfly(w_hat[start + j], w_hat[start + j + len], z);
    }
  }
  return w_hat;
}

Poly inverse_ntt(const NttProduct& w_hat) {
  Poly w{w_hat};
  int m = n;
  PQ_UNROLL
  for (int len = 1; len < n; len *= 2) {
    for (int start = 0; start < n; start += 2 * len) {
      const Factor z = zetas[--m];
      for (int j = 0; j < len; ++j) inverse_butterfly(w[start + j], w[start + j + len], z);
    }
  }
  constexpr Factor scale = make_factor(inverse_ntt_scale);
  for (int32_t& coefficient : w) coefficient = canonical(multiply(coefficient, scale));
  return w;
}

NttProduct dot(std::span<const NttPoly> a, std::span<const NttPoly> b) {
  assert(a.size() == b.size());
  NttProduct result;
  for (int j = 0; j < n; ++j) {
    int64_t sum = 0;
    for (size_t i = 0; i < a.size(); ++i) sum += int64_t{a[i][j]} * b[i][j];
    result[j] = montgomery_reduce(sum);
  }
  return result;
}

Poly small_product(const NttPoly& a, const NttPoly& b) {
  Poly product = inverse_ntt(dot({&a, 1}, {&b, 1}));
  for (int32_t& coefficient : product) coefficient = centered(coefficient);
  return product;
}

bool reaches(const Poly& w, int32_t bound) {
  int32_t margins = 0;
  for (const int32_t coefficient : w) margins |= norm_margin(coefficient, bound);
  return margins < 0;
}

void simple_bit_pack(const Poly& w, int bits, uint8_t* out) {
  uint64_t pending = 0;
  int pending_bits = 0;
  for (const int32_t coefficient : w) {
    assert(coefficient >> bits == 0);
    pending |= uint64_t{static_cast<uint32_t>(coefficient)} << pending_bits;
    pending_bits += bits;
    if (pending_bits >= 32) {
      std::memcpy(out, &pending, 4);
      out += 4;
      pending >>= 32;
      pending_bits -= 32;
    }
  }
}

Poly simple_bit_unpack(const uint8_t* in, int bits) {
  Poly w;
  uint64_t pending = 0;
  int pending_bits = 0;
  for (int32_t& coefficient : w) {
    if (pending_bits < bits) {
      uint32_t word = 0;
      std::memcpy(&word, in, 4);
      in += 4;
      pending |= uint64_t{word} << pending_bits;
      pending_bits += 32;
    }
    coefficient = static_cast<int32_t>(pending & ((1U << bits) - 1));
    pending >>= bits;
    pending_bits -= bits;
  }
  return w;
}

void bit_pack(const Poly& w, int bits, int32_t b, uint8_t* out) {
  Poly shifted;
  for (int j = 0; j < n; ++j) shifted[j] = b - w[j];
  simple_bit_pack(shifted, bits, out);
}

Poly bit_unpack(const uint8_t* in, int bits, int32_t b) {
  Poly w = simple_bit_unpack(in, bits);
  for (int32_t& coefficient : w) coefficient = b - coefficient;
  return w;
}

}  // namespace pqsign::mldsa
