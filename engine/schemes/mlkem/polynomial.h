// The portable form's polynomials (FIPS 203, section 4). Every coefficient is in [0, q).
#pragma once

#include "engine/core/base/bytes.h"
#include "engine/schemes/mlkem/field.h"

namespace pqsign::mlkem {

struct Poly : std::array<int32_t, n> {};     // in R_q
struct NttPoly : std::array<int32_t, n> {};  // in T_q

template <class T>
concept Polynomial = std::is_same_v<T, Poly> || std::is_same_v<T, NttPoly>;

template <Polynomial T>
T operator+(T f, const T& g) {
  for (int i = 0; i < n; ++i) f[i] = canonical(f[i] + g[i]);
  return f;
}

template <Polynomial T>
T operator-(T f, const T& g) {
  for (int i = 0; i < n; ++i) f[i] = canonical(f[i] - g[i]);
  return f;
}

NttPoly operator*(const NttPoly& f, const NttPoly& g);  // Algorithm 11
NttPoly ntt(const Poly& f);                             // Algorithm 9
Poly inverse_ntt(const NttPoly& f_hat);                 // Algorithm 10

// Algorithms 5 and 6, without the reduction modulo q.
void byte_encode(const std::array<int32_t, n>& f, int bits, ByteSpan out);
std::array<int32_t, n> byte_decode(ByteView bytes, int bits);

NttPoly sample_ntt_vartime(ByteView rho, uint8_t j, uint8_t i);  // Algorithm 7
Poly sample_noise(int eta, ByteView seed, uint8_t counter);      // Algorithm 8, on PRF(seed, counter)

}  // namespace pqsign::mlkem
