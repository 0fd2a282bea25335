// Key generation (FIPS 204, Algorithm 6), with a key in every Keccak lane.
#pragma once

#include <memory>

#include "engine/schemes/mldsa/polynomial.h"
#include "engine/schemes/mldsa/simd/sampling.h"
#include "engine/schemes/mldsa/simd/seeds.h"

namespace pqsign::mldsa::simd {

template <class L, class P>
class KeyGenerator {
  using Math = Arithmetic<L>;
  static constexpr int lanes = L::sponges;

 public:
  static void generate(const KeyBatch& batch) {
    const auto generator = std::make_unique<Secret<KeyGenerator>>();
    for (size_t first = 0; first < batch.size(); first += lanes) {
      const auto count = static_cast<int>(batch.size() - first < lanes ? batch.size() - first : lanes);
      generator->value.sample_secrets(&batch.seeds[first * seed_size], count);
      for (int lane = 0; lane < count; ++lane) {
        const size_t key = first + lane;
        generator->value.complete(
            lane, &batch.public_keys[key * P::public_key_size],
            batch.private_keys.empty() ? nullptr : &batch.private_keys[key * P::private_key_size]);
      }
    }
    if (batch.private_keys.empty()) return;
    hash_public_keys(Sponges<L>::absorber(), batch.size(), batch.public_keys, P::public_key_size,
                     &batch.private_keys[P::tr_offset], P::private_key_size);
  }

 private:
  struct Seeds {
    uint8_t rho[seed_size];
    uint8_t rho_prime[hash_size];
    uint8_t key[seed_size];
  };

  // Lines 1 and 4.
  void sample_secrets(const uint8_t* xi, int count) {
    Sponges<L> sponges;
    sponges.clear();
    for (int lane = 0; lane < count; ++lane) {
      sponges.template start<shake256_rate, seed_size, 2>(lane, xi + lane * seed_size, P::k + 256 * P::l);
    }
    sponges.template squeeze<sizeof(Seeds)>(reinterpret_cast<uint8_t*>(seeds_), sizeof(Seeds));

    alignas(64) uint8_t blocks[lanes][shake256_rate + Sponges<L>::overrun];
    for (int r = 0; r < P::l + P::k; ++r) {
      sponges.clear();
      for (int lane = 0; lane < count; ++lane) {
        sponges.template start<shake256_rate, hash_size, 2>(lane, seeds_[lane].rho_prime, r);
        secrets_[lane][r].clear();
      }
      for (bool short_of_some = true; std::exchange(short_of_some, false);) {
        sponges.template squeeze<shake256_rate>(blocks[0], sizeof blocks[0]);
        for (int lane = 0; lane < count; ++lane) {
          secrets_[lane][r].take_block(blocks[lane]);
          short_of_some |= !secrets_[lane][r].full();
        }
      }
    }
  }

  // Lines 3, 5, 6, 8 and 10, except tr.
  void complete(int lane, uint8_t* public_key, uint8_t* private_key) {
    declassify(seeds_[lane].rho, seed_size);  // part of the public key
    std::memcpy(public_key, seeds_[lane].rho, seed_size);
    expand_a_vartime<L, P::k, P::l>(reinterpret_cast<Poly<L>*>(a_hat_), P::l, public_key);

    Poly<L> s[P::l + P::k];
    for (int r = 0; r < P::l + P::k; ++r) secrets_[lane][r].to_poly(s[r]);
    if (private_key != nullptr) {
      std::memcpy(private_key, seeds_[lane].rho, seed_size);
      std::memcpy(private_key + P::key_offset, seeds_[lane].key, seed_size);
      for (int r = 0; r < P::l + P::k; ++r) {
        pack_odd(s[r], P::s_bits, P::eta, private_key + P::s_offset + r * packed_size(P::s_bits));
      }
    }

    for (int i = 0; i < P::l; ++i) Math::ntt(s[i], s[i]);
    for (int r = 0; r < P::k; ++r) {
      Poly<L> t;
      Math::template dot<P::l>(t, a_hat_[r], s);
      Math::inverse_ntt(t);
      uint8_t t1[packed_size(t1_bits) + packing_overrun];
      Math::template pack<t1_bits>(t1, [&](int j) {
        const auto split = power2round(Math::canonical(t[j] + s[P::l + r][j]));
        t[j] = split.low;
        return split.high;
      });
      std::memcpy(public_key + P::t1_offset + r * packed_size(t1_bits), t1, packed_size(t1_bits));
      if (private_key != nullptr) pack_odd(t, d, 1 << (d - 1), private_key + P::t0_offset + r * packed_size(d));
    }
    declassify(public_key, P::public_key_size);  // the result
  }

  // The private key has odd widths, and is stored as its seed, so the portable packing is fast enough.
  static void pack_odd(const Poly<L>& w, int bits, int32_t b, uint8_t* out) {
    mldsa::Poly plain;
    std::memcpy(&plain, &w, sizeof plain);
    bit_pack(plain, bits, b, out);
  }

  Poly<L> a_hat_[P::k][P::l];
  Seeds seeds_[lanes];
  KeptHalfBytes<L, P> secrets_[lanes][P::l + P::k];
};

}  // namespace pqsign::mldsa::simd
