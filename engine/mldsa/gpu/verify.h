// The kernels of verification (FIPS 204, Algorithm 8).
#pragma once

#include "engine/mldsa/gpu/hashing.h"
#include "engine/mldsa/hints.h"

namespace pqsign::mldsa::gpu {

// Kernel: NTT(-t1 2^d), a warp for each polynomial of each key.
template <class P, class Ntt>
struct TransformT1 {
  struct Shared {
    Exchange exchanges[block_warps];
  };
  static constexpr int blocks_per_sm = 4;

  uint32_t key_count;
  const uint8_t* public_keys;
  StoredPoly* t1_hat;

  uint32_t blocks() const { return divide_up<uint32_t>(key_count * P::k, block_warps); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const size_t key = grid_warp_index() / P::k;
    const size_t r = grid_warp_index() % P::k;
    if (key >= key_count) return;
    const Slice t1 =
        simple_bit_unpack<t1_bits>(public_keys + key * P::public_key_size + P::t1_offset + r * packed_size(t1_bits));
    const Slice scaled = make_slice([&](int j) { return -(t1[j] << d); });
    t1_hat[grid_warp_index()].write(Ntt::forward(scaled, shared.exchanges[warp_index()]));
  }
};

template <class P>
struct alignas(32) Commitment {
  HashWords mu;
  uint8_t w1[P::w1_size];
};

// Kernel: a block for every 32 items. One warp hashes for all of them, before and after the arithmetic.
template <class P, class Ntt>
struct VerifyItems {
  static constexpr uint32_t block_items = warp_size;
  struct Shared {
    Exchange exchanges[block_warps];
    BytePoly c[block_items];
    bool in_range[block_items];
  };
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  const Item* items;
  const uint8_t* messages;
  const uint8_t* signatures;
  const uint8_t* tr;
  const StoredPoly* matrices;
  const StoredPoly* t1_hat;
  Commitment<P>* commitments;
  uint8_t* verdicts;

  uint32_t blocks() const { return divide_up(count, block_items); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const uint32_t first = block_index() * block_items;
    const uint32_t own = first + lane_index();
    const bool hashes = warp_index() == static_cast<int>(block_index() % block_warps) && own < count;
    if (hashes) shared.in_range[lane_index()] = begin(own, shared.c[lane_index()]);
    sync_block();
    PQ_NO_UNROLL
    for (uint32_t slot = warp_index(); slot < block_items && first + slot < count; slot += block_warps) {
      if (!shared.in_range[slot]) continue;
      const bool in_range = recover_w1(first + slot, shared.c[slot], shared.exchanges[warp_index()]);
      sync_warp();
      if (lane_index() == 0) shared.in_range[slot] = in_range;
    }
    sync_block();
    if (hashes) verdicts[own] = shared.in_range[lane_index()] && matches(own) ? 1 : 0;
  }

 private:
  static constexpr int c_tilde_words = P::c_tilde_size / 8;

  PQ_DEVICE const uint8_t* signature(size_t index) const { return signatures + index * P::signature_size; }

  // Lines 3, 7 and 8. False if the hint is malformed.
  PQ_DEVICE bool begin(uint32_t index, BytePoly& c) const {
    const Item item = items[index];
    Sponge sponge;
    message_representative(sponge, tr + size_t{item.key} * hash_size, item, messages);
    sponge.get<hash_words>(&commitments[index].mu);
    PQ_UNROLL
    for (int w = 0; w < c_tilde_words; ++w) sponge.words[w] = load_unaligned_word(signature(index) + 8 * w);
    sample_in_ball_vartime<P>(sponge, c);
    return HintView<P>(signature(index) + P::hint_offset).well_formed();
  }

  // Lines 9 and 10. False if z is too large.
  PQ_DEVICE bool recover_w1(uint32_t index, const BytePoly& c, Exchange& exchange) const {
    SliceVector<P::l> z_hat;
    Slice c_hat{};
    PQ_NO_UNROLL
    for (int s = 0; s <= P::l; ++s) {
      const uint8_t* z = signature(index) + P::z_offset + s * packed_size(P::z_bits);
      const Slice poly = s < P::l ? bit_unpack<P::z_bits>(z, P::gamma1) : widen(c.coefficients);
      if (reaches(poly, P::gamma1 - P::beta)) return false;
      c_hat = Ntt::forward(poly, exchange);
      z_hat.set(s, c_hat);
    }

    const size_t first_row = size_t{items[index].key} * P::k;
    const HintView<P> h(signature(index) + P::hint_offset);
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      ProductSum sum;
      sum.add(matrices + (first_row + r) * P::l, z_hat);
      sum.add(t1_hat[first_row + r].read(), c_hat);
      const Slice w = Ntt::inverse(sum.reduce(), exchange);
      uint32_t hints = 0;
      for (int at = h.begin(r), end = h.end(r); at < end; ++at) {
        if (h.position(at) / slice_size == lane_index()) hints |= 1U << h.position(at) % slice_size;
      }
      const Slice w1 = make_slice([&](int j) { return use_hint_vartime<P>((hints >> j & 1) != 0, w[j]); });
      simple_bit_pack<P::w1_bits>(w1, commitments[index].w1 + r * packed_size(P::w1_bits));
    }
    return true;
  }

  // Lines 12 and 13.
  PQ_DEVICE bool matches(uint32_t index) const {
    Sponge sponge;
    commitment_hash<P>(sponge, commitments[index].mu, commitments[index].w1);
    uint64_t differences = 0;
    PQ_UNROLL
    for (int w = 0; w < c_tilde_words; ++w)
      differences |= sponge.words[w] ^ load_unaligned_word(signature(index) + 8 * w);
    return differences == 0;
  }
};

}  // namespace pqsign::mldsa::gpu
