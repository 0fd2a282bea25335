// The parameter sets of Falcon (round 3, specification v1.2, Table 3.3), and the layout of keys and signatures.
#pragma once

#include <cstdint>

namespace pqsign::falcon {

constexpr int32_t q = 12289;
constexpr int h_bits = 14;
constexpr int big_f_bits = 8;

constexpr int seed_size = 48;  // of key generation
constexpr int salt_size = 40;
constexpr int salt_offset = 1;  // in a signature
constexpr int s2_offset = salt_offset + salt_size;
constexpr int sampler_key_size = 32;
constexpr int randomness_size = salt_size + sampler_key_size;  // what one signature consumes, in that order

// (1.17 sqrt(q))^2, which the squared Gram-Schmidt norm of a private key stays below.
constexpr double basis_bound = 16822.4121;

// Signing gives up after this many attempts. One fails with a probability below 2^-18.
constexpr int max_attempts = 16;

// Key generation gives up after this many candidates. About one in 10 is kept for Falcon-512, and one in 16 for
// Falcon-1024, so a sound device gets this far with a probability near 2^-190.
constexpr uint32_t max_candidates = 2048;

template <int LogN, int FgBits, int SignatureSize, int PaddedSize, int32_t NormBound>
struct Parameters {
  static constexpr int log_n = LogN;
  static constexpr int n = 1 << log_n;
  static constexpr int set = n;
  static constexpr int32_t norm_bound = NormBound;  // the largest squared norm of a valid (s1, s2)

  // Section 3.11.4: header, h.
  static constexpr uint8_t public_key_header = log_n;
  static constexpr int public_key_size = 1 + n * h_bits / 8;

  // Section 3.11.5: header, f, g, F.
  static constexpr int fg_bits = FgBits;
  static constexpr uint8_t private_key_header = 0x50 + log_n;
  static constexpr int f_offset = 1;
  static constexpr int g_offset = f_offset + n * fg_bits / 8;
  static constexpr int big_f_offset = g_offset + n * fg_bits / 8;
  static constexpr int private_key_size = big_f_offset + n * big_f_bits / 8;

  // Section 3.11.3: header, salt, compressed s2.
  static constexpr uint8_t signature_header = 0x30 + log_n;
  static constexpr int shortest_signature = s2_offset + n * 9 / 8;
  static constexpr int padded_signature_size = PaddedSize;
  static constexpr int signature_size = SignatureSize;  // the longest; any s2 within the norm bound fits
};

struct Falcon512 : Parameters<9, 6, 752, 666, 34034726> {
  static constexpr double sigma = 165.7366171829776;
  static constexpr double sigma_min = 1.2778336969128337;
};

struct Falcon1024 : Parameters<10, 5, 1462, 1280, 70265242> {
  static constexpr double sigma = 168.38857144654395;
  static constexpr double sigma_min = 1.298280334344292;
};

static_assert(Falcon512::public_key_size == 897 && Falcon512::private_key_size == 1281);
static_assert(Falcon1024::public_key_size == 1793 && Falcon1024::private_key_size == 2305);

// Calls `action` with a value of the type of parameter set 512 or 1024.
template <class Action>
decltype(auto) with_parameters(int set, Action action) {
  if (set == Falcon512::set) return action(Falcon512{});
  return action(Falcon1024{});
}

}  // namespace pqsign::falcon
