// SLH-DSA's parameter sets (FIPS 205, Table 2). The shapes of the trees are values and not types, since the time goes
// into hashing, which depends on the family and on n alone.
#pragma once

#include <cstddef>
#include <cstdint>

#include "engine/core/base/compiler.h"

namespace pqsign::slhdsa {

enum class Family : uint32_t { Sha2, Shake };

constexpr uint32_t lg_w = 4;
constexpr uint32_t w = 1 << lg_w;
constexpr uint32_t len2 = 3;  // the digits of a WOTS+ checksum

// The most that any set needs.
constexpr uint32_t max_n = 32;
constexpr uint32_t max_d = 22;
constexpr uint32_t max_a = 14;
constexpr uint32_t max_md_size = 40;
constexpr uint32_t max_m = 49;

struct Parameters {
  Family family;
  uint32_t n;        // the bytes of a seed or a node
  uint32_t d;        // the layers of the hypertree
  uint32_t h_prime;  // the height of an XMSS tree
  uint32_t a;        // the height of a FORS tree
  uint32_t k;        // the trees of a FORS key

  PQ_INLINE constexpr uint32_t h() const { return d * h_prime; }
  PQ_INLINE constexpr uint32_t len1() const { return 8 * n / lg_w; }
  PQ_INLINE constexpr uint32_t len() const { return len1() + len2; }

  // A message's digest is md, then the index of a tree, then that of a leaf.
  constexpr uint32_t md_size() const { return divide_up(k * a, 8U); }
  constexpr uint32_t tree_index_size() const { return divide_up(h() - h_prime, 8U); }
  constexpr uint32_t leaf_index_size() const { return divide_up(h_prime, 8U); }
  constexpr uint32_t m() const { return md_size() + tree_index_size() + leaf_index_size(); }

  // A private key is SK.seed, SK.prf, PK.seed and PK.root. The first three are its seed, the last two its public key.
  constexpr uint32_t seed_size() const { return 3 * n; }
  constexpr uint32_t public_key_size() const { return 2 * n; }
  constexpr uint32_t private_key_size() const { return 4 * n; }

  // A signature is R, then a secret value and a path for each FORS tree, then a WOTS+ signature and a path for each
  // layer.
  PQ_INLINE constexpr uint32_t fors_offset(uint32_t tree) const { return (1 + tree * (1 + a)) * n; }
  PQ_INLINE constexpr uint32_t xmss_offset(uint32_t layer) const {
    return fors_offset(k) + layer * (len() + h_prime) * n;
  }
  PQ_INLINE constexpr uint32_t signature_size() const { return xmss_offset(d); }

  // A row's `set` holds all six fields, so that a test can make a row with small trees.
  constexpr int set() const {
    return static_cast<int>(static_cast<uint32_t>(family) << 25 | n << 19 | d << 14 | h_prime << 10 | a << 6 | k);
  }

  static constexpr Parameters of(int set) {
    const auto field = [set](int shift, int bits) { return static_cast<uint32_t>(set >> shift & ((1 << bits) - 1)); };
    return {static_cast<Family>(field(25, 1)), field(19, 6), field(14, 5), field(10, 4), field(6, 4), field(0, 6)};
  }
};

// Each of these is for either family.
constexpr Parameters set_128s(Family family) {
  return {.family = family, .n = 16, .d = 7, .h_prime = 9, .a = 12, .k = 14};
}
constexpr Parameters set_128f(Family family) {
  return {.family = family, .n = 16, .d = 22, .h_prime = 3, .a = 6, .k = 33};
}
constexpr Parameters set_192s(Family family) {
  return {.family = family, .n = 24, .d = 7, .h_prime = 9, .a = 14, .k = 17};
}
constexpr Parameters set_192f(Family family) {
  return {.family = family, .n = 24, .d = 22, .h_prime = 3, .a = 8, .k = 33};
}
constexpr Parameters set_256s(Family family) {
  return {.family = family, .n = 32, .d = 8, .h_prime = 8, .a = 14, .k = 22};
}
constexpr Parameters set_256f(Family family) {
  return {.family = family, .n = 32, .d = 17, .h_prime = 4, .a = 9, .k = 35};
}

static_assert(set_128s(Family::Sha2).signature_size() == 7856 && set_128s(Family::Sha2).m() == 30);
static_assert(set_128f(Family::Sha2).signature_size() == 17088 && set_128f(Family::Sha2).m() == 34);
static_assert(set_192s(Family::Sha2).signature_size() == 16224 && set_192s(Family::Sha2).m() == 39);
static_assert(set_192f(Family::Sha2).signature_size() == 35664 && set_192f(Family::Sha2).m() == 42);
static_assert(set_256s(Family::Sha2).signature_size() == 29792 && set_256s(Family::Sha2).m() == 47);
static_assert(set_256f(Family::Sha2).signature_size() == 49856 && set_256f(Family::Sha2).m() == max_m);

}  // namespace pqsign::slhdsa
