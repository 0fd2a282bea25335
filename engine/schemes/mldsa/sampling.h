// Pseudorandom sampling (FIPS 204, section 7.3), in portable form.
#pragma once

#include "engine/core/base/secret.h"
#include "engine/core/hashes/keccak/sponge.h"
#include "engine/schemes/mldsa/polynomial.h"

namespace pqsign::mldsa {

// IntegerToBytes(value, 2).
inline std::array<uint8_t, 2> two_bytes(int value) {
  return {static_cast<uint8_t>(value), static_cast<uint8_t>(value >> 8)};
}

// Algorithm 29.
template <class P>
Poly sample_in_ball_vartime(ByteView c_tilde) {
  keccak::Sponge sponge = keccak::shake256().absorb(c_tilde);
  auto signs = std::bit_cast<uint64_t>(sponge.squeeze<8>());
  Poly c{};
  for (int i = n - P::tau; i < n; ++i, signs >>= 1) {
    int j = n;
    while (j > i) j = sponge.squeeze<1>()[0];
    c[i] = c[j];
    c[j] = 1 - 2 * static_cast<int32_t>(signs & 1);
  }
  return c;
}

// Algorithms 30 and 32: the entry of A in row r and column s.
inline NttPoly expand_a_vartime(ByteView rho, int r, int s) {
  keccak::Sponge sponge = keccak::shake128().absorb(rho).absorb(two_bytes(s + 256 * r));
  NttPoly a;
  for (int j = 0; j < n;) {
    const auto block = sponge.squeeze<keccak::shake128_rate>();
    for (size_t at = 0; at < block.size() && j < n; at += 3) {
      const int32_t z = block[at] | block[at + 1] << 8 | (block[at + 2] & 0x7f) << 16;
      if (z < q) a[j++] = z;
    }
  }
  return a;
}

// Algorithms 31 and 33: polynomial r of s1 followed by s2.
template <class P>
Poly expand_s(ByteView rho_prime, int r) {
  keccak::Sponge sponge = keccak::shake256().absorb(rho_prime).absorb(two_bytes(r));
  Poly s;
  for (int j = 0; j < n;) {
    const int32_t z = sponge.squeeze<1>()[0];
    for (const int32_t b : {z & 15, z >> 4}) {
      // Which half-bytes are discarded says nothing about those that are kept.
      if (declassified(b < half_byte_limit<P>) && j < n) s[j++] = coefficient_from_half_byte<P>(b);
    }
  }
  return s;
}

// Algorithm 34: the polynomial of y with the given counter.
template <class P>
Poly expand_mask(ByteView rho_2prime, int counter) {
  keccak::Sponge sponge = keccak::shake256().absorb(rho_2prime).absorb(two_bytes(counter));
  return bit_unpack(sponge.squeeze<packed_size(P::z_bits)>().data(), P::z_bits, P::gamma1);
}

}  // namespace pqsign::mldsa
