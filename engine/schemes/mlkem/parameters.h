// The parameter sets of FIPS 203 (Table 2), and the layout of keys and ciphertexts that follows from them.
#pragma once

#include <cstdint>

namespace pqsign::mlkem {

constexpr int32_t q = 3329;
constexpr int n = 256;

constexpr int seed_size = 32;                 // d, z, rho, sigma, m, r, K and H(ek)
constexpr int key_seed_size = 2 * seed_size;  // d, then z

constexpr int packed_size(int bits) { return n / 8 * bits; }

template <int K, int Eta1, int Du, int Dv>
struct Parameters {
  static constexpr int set = n * K;
  static constexpr int k = K, eta1 = Eta1, eta2 = 2, du = Du, dv = Dv;

  // Algorithm 13: t, rho.
  static constexpr int rho_offset = k * packed_size(12);
  static constexpr int public_key_size = rho_offset + seed_size;

  // Algorithm 16: s, ek, H(ek), z.
  static constexpr int ek_offset = k * packed_size(12);
  static constexpr int hash_offset = ek_offset + public_key_size;
  static constexpr int z_offset = hash_offset + seed_size;
  static constexpr int private_key_size = z_offset + seed_size;

  // Algorithm 14: u, v.
  static constexpr int v_offset = k * packed_size(du);
  static constexpr int ciphertext_size = v_offset + packed_size(dv);
};

struct MlKem512 : Parameters<2, 3, 10, 4> {};
struct MlKem768 : Parameters<3, 2, 10, 4> {};
struct MlKem1024 : Parameters<4, 2, 11, 5> {};

// Table 3.
template <class P>
constexpr bool has_sizes(int public_key, int private_key, int ciphertext) {
  return P::public_key_size == public_key && P::private_key_size == private_key && P::ciphertext_size == ciphertext;
}
static_assert(has_sizes<MlKem512>(800, 1632, 768));
static_assert(has_sizes<MlKem768>(1184, 2400, 1088));
static_assert(has_sizes<MlKem1024>(1568, 3168, 1568));

// Calls `action` with a value of the type of parameter set 512, 768 or 1024.
template <class Action>
decltype(auto) with_parameters(int set, Action action) {
  if (set == MlKem512::set) return action(MlKem512{});
  if (set == MlKem768::set) return action(MlKem768{});
  return action(MlKem1024{});
}

}  // namespace pqsign::mlkem
