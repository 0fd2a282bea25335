// The parameter sets of FIPS 204 (Table 1), and the layout of keys and signatures that follows from them.
#pragma once

#include <bit>
#include <cstdint>

namespace pqsign::mldsa {

constexpr int32_t q = 8380417;
constexpr int n = 256;
constexpr int d = 13;
constexpr int t1_bits = 23 - d;

constexpr int seed_size = 32;  // xi, rho and K
constexpr int rnd_size = 32;
constexpr int hash_size = 64;  // tr, mu, rho' and rho''

// Signing gives up after this many attempts. FIPS 204, Appendix C, allows any cap from 821 up.
constexpr int max_attempts = 1024;

constexpr int packed_size(int bits) { return n / 8 * bits; }

template <int K, int L, int Eta, int Tau, int Lambda, int Log2Gamma1, int Gamma2Divisor, int Omega>
struct Parameters {
  static constexpr int set = 10 * K + L;
  static constexpr int k = K, l = L, eta = Eta, tau = Tau, lambda = Lambda, omega = Omega;
  static constexpr int32_t beta = tau * eta;
  static constexpr int32_t gamma1 = 1 << Log2Gamma1;
  static constexpr int32_t gamma2 = (q - 1) / Gamma2Divisor;
  static constexpr int32_t w1_values = Gamma2Divisor / 2;

  static constexpr int s_bits = std::bit_width(2U * eta);
  static constexpr int z_bits = Log2Gamma1 + 1;
  static constexpr int w1_bits = std::bit_width(w1_values - 1U);
  static constexpr int w1_size = k * packed_size(w1_bits);

  // Algorithm 22: rho, t1.
  static constexpr int t1_offset = seed_size;
  static constexpr int public_key_size = t1_offset + k * packed_size(t1_bits);

  // Algorithm 24: rho, K, tr, s1, s2, t0.
  static constexpr int key_offset = seed_size;
  static constexpr int tr_offset = key_offset + seed_size;
  static constexpr int s_offset = tr_offset + hash_size;
  static constexpr int t0_offset = s_offset + (l + k) * packed_size(s_bits);
  static constexpr int private_key_size = t0_offset + k * packed_size(d);

  // Algorithm 26: c~, z, h.
  static constexpr int c_tilde_size = lambda / 4;
  static constexpr int z_offset = c_tilde_size;
  static constexpr int hint_offset = z_offset + l * packed_size(z_bits);
  static constexpr int signature_size = hint_offset + omega + k;
};

struct MlDsa44 : Parameters<4, 4, 2, 39, 128, 17, 88, 80> {};
struct MlDsa65 : Parameters<6, 5, 4, 49, 192, 19, 32, 55> {};
struct MlDsa87 : Parameters<8, 7, 2, 60, 256, 19, 32, 75> {};

// Table 2.
static_assert(MlDsa44::private_key_size == 2560 && MlDsa44::public_key_size == 1312 && MlDsa44::signature_size == 2420);
static_assert(MlDsa65::private_key_size == 4032 && MlDsa65::public_key_size == 1952 && MlDsa65::signature_size == 3309);
static_assert(MlDsa87::private_key_size == 4896 && MlDsa87::public_key_size == 2592 && MlDsa87::signature_size == 4627);

// Calls `action` with a value of the type of parameter set 44, 65 or 87.
template <class Action>
decltype(auto) with_parameters(int set, Action action) {
  if (set == MlDsa44::set) return action(MlDsa44{});
  if (set == MlDsa65::set) return action(MlDsa65{});
  return action(MlDsa87{});
}

}  // namespace pqsign::mldsa
