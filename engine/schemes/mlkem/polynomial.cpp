#include "engine/schemes/mlkem/polynomial.h"

#include "engine/core/hashes/keccak/sponge.h"

namespace pqsign::mlkem {
namespace {

constexpr auto zetas = tabulate(zeta);
constexpr auto gammas = tabulate(gamma);

}  // namespace

// With Algorithm 12.
NttPoly operator*(const NttPoly& f, const NttPoly& g) {
  NttPoly h;
  for (int i = 0; i < n; i += 2) {
    h[i] = canonical(f[i] * g[i] + reduce(f[i + 1] * g[i + 1]) * gammas[i / 2]);
    h[i + 1] = canonical(f[i] * g[i + 1] + f[i + 1] * g[i]);
  }
  return h;
}

// Each layer adds less than 5q/4 to a magnitude.
NttPoly ntt(const Poly& f) {
  NttPoly f_hat{f};
  for (int length = 128, blocks = 1; length >= 2; length /= 2, blocks *= 2) {
    for (int i = blocks, start = 0; i < 2 * blocks; ++i, start += 2 * length) {
      for (int j = start; j < start + length; ++j) {
        const int32_t t = reduce(zetas[i] * f_hat[j + length]);
        f_hat[j + length] = f_hat[j] - t;
        f_hat[j] += t;
      }
    }
  }
  for (int32_t& coefficient : f_hat) coefficient = canonical(coefficient);
  return f_hat;
}

// Each layer at most doubles a magnitude, and 128 q^2 < 2^31.
Poly inverse_ntt(const NttPoly& f_hat) {
  Poly f{f_hat};
  for (int length = 2, blocks = 64; length <= 128; length *= 2, blocks /= 2) {
    for (int i = 2 * blocks - 1, start = 0; i >= blocks; --i, start += 2 * length) {
      for (int j = start; j < start + length; ++j) {
        const int32_t t = f[j];
        f[j] = t + f[j + length];
        f[j + length] = reduce(zetas[i] * (f[j + length] - t));
      }
    }
  }
  for (int32_t& coefficient : f) coefficient = canonical(coefficient * inverse_of_128);
  return f;
}

void byte_encode(const std::array<int32_t, n>& f, int bits, ByteSpan out) {
  uint32_t pending = 0;
  for (int i = 0, held = 0, at = 0; i < n; ++i) {
    pending |= static_cast<uint32_t>(f[i]) << held;
    for (held += bits; held >= 8; held -= 8, pending >>= 8) out[at++] = static_cast<uint8_t>(pending);
  }
}

std::array<int32_t, n> byte_decode(ByteView bytes, int bits) {
  std::array<int32_t, n> f;
  uint32_t pending = 0;
  for (int i = 0, held = 0, at = 0; i < n; ++i, held -= bits, pending >>= bits) {
    for (; held < bits; held += 8) pending |= uint32_t{bytes[at++]} << held;
    f[i] = static_cast<int32_t>(pending & ((1U << bits) - 1));
  }
  return f;
}

NttPoly sample_ntt_vartime(ByteView rho, uint8_t j, uint8_t i) {
  keccak::Sponge xof = keccak::shake128().absorb(rho).absorb(std::array{j, i});
  NttPoly a_hat;
  for (int filled = 0; filled < n;) {
    const auto block = xof.squeeze<keccak::shake128_rate>();
    for (size_t at = 0; at < block.size(); at += 3) {
      const int32_t d1 = block[at] + 256 * (block[at + 1] & 15);
      const int32_t d2 = (block[at + 1] >> 4) + 16 * block[at + 2];
      if (d1 < q && filled < n) a_hat[filled++] = d1;
      if (d2 < q && filled < n) a_hat[filled++] = d2;
    }
  }
  return a_hat;
}

Poly sample_noise(int eta, ByteView seed, uint8_t counter) {
  std::array<uint8_t, packed_size(2 * 3)> bytes;
  keccak::shake256().absorb(seed).absorb(std::array{counter}).squeeze(ByteSpan(bytes).first(packed_size(2 * eta)));
  Poly f{byte_decode(bytes, 2 * eta)};
  for (int32_t& bits : f) bits = canonical(eta == 2 ? centered_binomial<2>(bits) : centered_binomial<3>(bits));
  return f;
}

}  // namespace pqsign::mlkem
