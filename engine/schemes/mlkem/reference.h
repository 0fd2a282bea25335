// ML-KEM as FIPS 203 writes it: the portable form, and the oracle for the others. Secrets are left on the stack, which
// the caller wipes.
#pragma once

#include <algorithm>

#include "engine/core/base/secret.h"
#include "engine/core/hashes/keccak/sponge.h"
#include "engine/schemes/mlkem/polynomial.h"

namespace pqsign::mlkem {

using Seed = std::array<uint8_t, seed_size>;

// Section 4.1.
inline Seed hash_h(ByteView ek) { return keccak::sha3_256().absorb(ek).squeeze<seed_size>(); }
inline Seed hash_j(ByteView z, ByteView c) { return keccak::shake256().absorb(z).absorb(c).squeeze<seed_size>(); }

inline std::array<Seed, 2> hash_g(ByteView first, ByteView second) {
  keccak::Sponge sponge = keccak::sha3_512().absorb(first).absorb(second);
  return {sponge.squeeze<seed_size>(), sponge.squeeze<seed_size>()};
}

template <int D>
void compress_and_encode(Poly f, ByteSpan out) {
  for (int32_t& x : f) x = compress<D>(x);
  byte_encode(f, D, out);
}

template <int D>
Poly decode_and_decompress(ByteView bytes) {
  Poly f{byte_decode(bytes, D)};
  for (int32_t& y : f) y = decompress<D>(y);
  return f;
}

template <class P>
struct Vector : std::array<NttPoly, P::k> {
  static Vector decode(ByteView bytes) {
    Vector v;
    for (int i = 0; i < P::k; ++i) v[i] = {byte_decode(bytes.subspan(i * packed_size(12)), 12)};
    return v;
  }

  void encode(ByteSpan out) const {
    for (int i = 0; i < P::k; ++i) byte_encode((*this)[i], 12, out.subspan(i * packed_size(12)));
  }

  // The NTT of k polynomials of noise, from that counter on.
  static Vector sample(ByteView seed, int counter) {
    Vector v;
    for (NttPoly& f : v) f = ntt(sample_noise(P::eta1, seed, counter++));
    return v;
  }

  // Row i of A, or of its transpose.
  static Vector matrix_row(ByteView rho, int i, bool transposed) {
    Vector v;
    for (int j = 0; j < P::k; ++j) v[j] = transposed ? sample_ntt_vartime(rho, i, j) : sample_ntt_vartime(rho, j, i);
    return v;
  }

  NttPoly dot(const Vector& other) const {
    NttPoly sum{};
    for (int i = 0; i < P::k; ++i) sum = sum + (*this)[i] * other[i];
    return sum;
  }
};

// Algorithms 13 and 16.
template <class P>
void generate_key_pair(ByteView d, ByteView z, ByteSpan ek, ByteSpan dk) {
  const auto [rho, sigma] = hash_g(d, std::array<uint8_t, 1>{P::k});
  declassify(rho.data(), rho.size());  // it is part of the public key
  const auto s_hat = Vector<P>::sample(sigma, 0);
  auto t_hat = Vector<P>::sample(sigma, P::k);
  for (int i = 0; i < P::k; ++i) t_hat[i] = t_hat[i] + Vector<P>::matrix_row(rho, i, false).dot(s_hat);
  t_hat.encode(ek);
  std::ranges::copy(rho, &ek[P::rho_offset]);
  if (dk.empty()) return;
  s_hat.encode(dk);
  std::ranges::copy(ek, &dk[P::ek_offset]);
  std::ranges::copy(hash_h(ek), &dk[P::hash_offset]);
  std::ranges::copy(z, &dk[P::z_offset]);
}

template <class P>
class EncapsulationKey {
 public:
  void expand(ByteView ek) { expand(ek, hash_h(ek)); }

  void expand(ByteView ek, ByteView h) {
    std::ranges::copy(h, h_.begin());
    t_hat_ = Vector<P>::decode(ek);
    for (int i = 0; i < P::k; ++i) a_transposed_[i] = Vector<P>::matrix_row(ek.subspan(P::rho_offset), i, true);
  }

  // Algorithm 17.
  void encapsulate(ByteView m, ByteSpan c, ByteSpan secret) const {
    const auto [key, r] = hash_g(m, h_);
    encrypt(m, r, c);
    std::ranges::copy(key, secret.begin());
  }

 private:
  // Algorithm 14.
  void encrypt(ByteView m, ByteView r, ByteSpan c) const {
    const auto y_hat = Vector<P>::sample(r, 0);
    for (int i = 0; i < P::k; ++i) {
      const Poly u = inverse_ntt(a_transposed_[i].dot(y_hat)) + sample_noise(P::eta2, r, P::k + i);
      compress_and_encode<P::du>(u, c.subspan(i * packed_size(P::du)));
    }
    const Poly v = inverse_ntt(t_hat_.dot(y_hat)) + sample_noise(P::eta2, r, 2 * P::k) + decode_and_decompress<1>(m);
    compress_and_encode<P::dv>(v, c.subspan(P::v_offset));
  }

  Vector<P> t_hat_;
  std::array<Vector<P>, P::k> a_transposed_;
  Seed h_;
};

template <class P>
class DecapsulationKey {
 public:
  void expand(ByteView dk) {
    s_hat_ = Vector<P>::decode(dk);
    ek_.expand(dk.subspan(P::ek_offset, P::public_key_size), dk.subspan(P::hash_offset, seed_size));
    std::copy_n(&dk[P::z_offset], seed_size, z_.begin());
  }

  // Algorithm 18.
  void decapsulate(ByteView c, ByteSpan secret) const {
    std::array<uint8_t, P::ciphertext_size> remade;
    ek_.encapsulate(decrypt(c), remade, secret);
    reject_if_different<P>(c.data(), remade.data(), hash_j(z_, c).data(), secret.data());
  }

 private:
  // Algorithm 15.
  Seed decrypt(ByteView c) const {
    Vector<P> u_hat;
    for (int i = 0; i < P::k; ++i) u_hat[i] = ntt(decode_and_decompress<P::du>(c.subspan(i * packed_size(P::du))));
    Seed m;
    compress_and_encode<1>(decode_and_decompress<P::dv>(c.subspan(P::v_offset)) - inverse_ntt(s_hat_.dot(u_hat)), m);
    return m;
  }

  Vector<P> s_hat_;
  EncapsulationKey<P> ek_;
  Seed z_;
};

}  // namespace pqsign::mlkem
