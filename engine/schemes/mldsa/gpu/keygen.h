// The kernels of key generation (FIPS 204, Algorithm 6).
#pragma once

#include "engine/schemes/mldsa/gpu/hashing.h"

namespace pqsign::mldsa::gpu {

struct alignas(8) KeySeeds {
  uint8_t rho[seed_size];
  uint8_t rho_prime[hash_size];
  uint8_t key[seed_size];
};

// Kernel: line 1, a thread for each key.
struct ExpandSeeds {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  uint32_t k;
  uint32_t l;
  const uint8_t* xi;
  KeySeeds* seeds;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_threads); }

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t key = grid_thread_index();
    if (key >= count) return;
    Sponge sponge;
    sponge.put<0, seed_words>(xi + key * seed_size);
    sponge.pad<shake256_words, seed_words, 2>(k + 256 * l);
    sponge.permute();
    sponge.get<sizeof(KeySeeds) / 8>(&seeds[key]);
  }
};

// Kernel: lines 4 to 10, except tr. A thread samples each polynomial of s1 and s2, then a warp finishes each key.
template <class P, class Ntt>
struct CompleteKeys {
  static constexpr uint32_t polys = P::l + P::k;
  static constexpr uint32_t block_keys = block_threads / polys;
  struct Shared {
    Exchange exchanges[block_warps];
    BytePoly s[block_keys][polys];
  };
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  const KeySeeds* seeds;
  const StoredPoly* matrices;
  uint8_t* public_keys;
  uint8_t* private_keys;  // null if they are not wanted

  uint32_t blocks() const { return divide_up(count, block_keys); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const uint32_t first = block_index() * block_keys;
    const uint32_t keys = count - first < block_keys ? count - first : block_keys;
    if (const uint32_t slot = thread_index() / polys; slot < keys) {
      expand_s(seeds[first + slot], thread_index() % polys, shared.s[slot][thread_index() % polys]);
    }
    sync_block();
    PQ_NO_UNROLL
    for (uint32_t slot = warp_index(); slot < keys; slot += block_warps) {
      complete(first + slot, shared.s[slot], shared.exchanges[warp_index()]);
    }
  }

 private:
  // Algorithm 31. Timing shows only which half-bytes are discarded.
  PQ_DEVICE static void expand_s(const KeySeeds& seeds, uint32_t r, BytePoly& s) {
    Sponge sponge;
    sponge.put<0, hash_words>(seeds.rho_prime);
    sponge.pad<shake256_words, hash_words, 2>(r);
    PQ_NO_UNROLL
    for (int j = 0; j < n;) {
      sponge.permute();
      PQ_UNROLL
      for (int w = 0; w < shake256_words; ++w) {
        PQ_NO_UNROLL
        for (int shift = 0; shift < 64 && j < n; shift += 16) {
          PQ_UNROLL
          for (int within = 0; within < 16; within += 4) {  // may fill the row's four spare bytes
            const auto b = static_cast<int32_t>(sponge.words[w] >> shift) >> within & 15;
            s.coefficients[j] = static_cast<int8_t>(coefficient_from_half_byte<P>(b));
            j += b < half_byte_limit<P> ? 1 : 0;
          }
        }
      }
    }
  }

  PQ_DEVICE void complete(size_t key, const BytePoly* s, Exchange& exchange) const {
    uint8_t* public_key = public_keys + key * P::public_key_size;
    uint8_t* private_key = private_keys == nullptr ? nullptr : private_keys + key * P::private_key_size;
    warp_copy(public_key, seeds[key].rho, seed_size);
    if (private_key != nullptr) {
      warp_copy(private_key, seeds[key].rho, seed_size);
      warp_copy(private_key + P::key_offset, seeds[key].key, seed_size);
      PQ_NO_UNROLL
      for (uint32_t r = 0; r < polys; ++r) {
        bit_pack<P::s_bits>(widen(s[r].coefficients), P::eta, private_key + P::s_offset + r * packed_size(P::s_bits));
      }
    }

    SliceVector<P::l> s1_hat;
    PQ_NO_UNROLL
    for (int i = 0; i < P::l; ++i) s1_hat.set(i, Ntt::forward(widen_strided(s[i].coefficients), exchange));
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      ProductSum sum;
      sum.add(matrices + (key * P::k + r) * P::l, s1_hat);
      const Slice product = to_slice(Ntt::inverse(sum.reduce(), exchange), exchange);
      const Slice s2 = widen(s[P::l + r].coefficients);
      const auto t = [&](int j) { return power2round(canonical(product[j] + s2[j])); };
      simple_bit_pack<t1_bits>(make_slice([&](int j) { return t(j).high; }),
                               public_key + P::t1_offset + r * packed_size(t1_bits));
      if (private_key == nullptr) continue;
      bit_pack<d>(make_slice([&](int j) { return t(j).low; }), 1 << (d - 1),
                  private_key + P::t0_offset + r * packed_size(d));
    }
  }
};

}  // namespace pqsign::mldsa::gpu
