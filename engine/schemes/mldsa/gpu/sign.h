// The kernels of signing (FIPS 204, Algorithm 7).
//
// One launch signs a whole batch. Each block runs rounds over its own pool of attempts, and each stage of a round has
// the shape that suits it: a thread for each sponge, a warp for each polynomial. Blocks never wait for one another, so
// one block's Keccak, which needs the logic units, overlaps another's NTT, which needs the multipliers.
#pragma once

#include "engine/core/gpu/attempt_pool.h"
#include "engine/schemes/mldsa/gpu/hashing.h"

namespace pqsign::mldsa::gpu {

template <class P, class Product>
struct SecretTables {
  typename Product::Small s[P::l + P::k];  // s1, then s2
  typename Product::Wide t0[P::k];
};

struct ItemSeeds {
  HashWords mu;
  HashWords rho_2prime;
};

// Kernel: lines 1 to 4, a warp for each polynomial of each key.
template <class P, class Product>
struct PrepareSecrets {
  struct Shared {
    Exchange exchanges[block_warps];
  };
  static constexpr int blocks_per_sm = 4;
  static constexpr uint32_t polys = P::l + 2 * P::k;

  uint32_t key_count;
  const uint8_t* private_keys;
  SecretTables<P, Product>* tables;

  uint32_t blocks() const { return divide_up<uint32_t>(key_count * polys, block_warps); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const size_t key = grid_warp_index() / polys;
    const int r = static_cast<int>(grid_warp_index() % polys);
    if (key >= key_count) return;
    const uint8_t* encoded = private_keys + key * P::private_key_size;
    Exchange& exchange = shared.exchanges[warp_index()];
    if (const int row = r - P::l - P::k; row >= 0) {
      const Slice t0 = bit_unpack<d>(encoded + P::t0_offset + row * packed_size(d), 1 << (d - 1));
      Product::prepare(tables[key].t0[row], t0, exchange);
    } else {
      const Slice s = bit_unpack<P::s_bits>(encoded + P::s_offset + r * packed_size(P::s_bits), P::eta);
      Product::prepare(tables[key].s[r], s, exchange);
    }
  }
};

// Kernel: lines 6 and 7, a thread for each item.
template <class P>
struct SeedItems {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  const Item* items;
  const uint8_t* messages;
  const uint8_t* private_keys;
  const uint8_t* randomness;
  ItemSeeds* seeds;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_threads); }

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t index = grid_thread_index();
    if (index >= count) return;
    const Item item = items[index];
    const uint8_t* key = private_keys + size_t{item.key} * P::private_key_size;
    Sponge sponge;
    message_representative(sponge, key + P::tr_offset, item, messages);
    sponge.get<hash_words>(&seeds[index].mu);

    sponge.put<0, seed_words>(key + P::key_offset);
    sponge.put<seed_words, rnd_size / 8>(randomness + index * rnd_size);
    sponge.put<hash_words, hash_words>(&seeds[index].mu);
    sponge.pad<shake256_words, 2 * hash_words>();
    sponge.permute();
    sponge.get<hash_words>(&seeds[index].rho_2prime);
  }
};

// What one attempt leaves in device memory between stages. All of it is secret.
template <class P>
struct alignas(128) AttemptState {
  StoredPoly w0[P::k];
  uint8_t y[P::l][packed_size(P::z_bits)];
  uint8_t w1[P::k][packed_size(P::w1_bits)];
};

// Kernel: lines 10 to 33.
template <class P, class Techniques>
struct SignItems {
  using Ntt = typename Techniques::Ntt;
  using Product = typename Techniques::Product;
  struct Shared {
    AttemptPool pool;
    Exchange exchanges[block_warps];
    uint64_t c_tilde[AttemptPool::capacity][P::c_tilde_size / 8];
    BytePoly c[AttemptPool::capacity];
  };
  static constexpr int blocks_per_sm = 4;
  static constexpr bool long_running = true;

  uint32_t block_count;
  Schedule schedule;
  const Item* items;
  const ItemSeeds* seeds;
  const StoredPoly* matrices;
  const SecretTables<P, Product>* tables;
  AttemptState<P>* attempts;  // AttemptPool::capacity for each block
  uint8_t* signatures;

  uint32_t blocks() const { return block_count; }

  PQ_DEVICE void operator()(Shared& shared) const {
    PQ_NO_UNROLL
    for (uint32_t round = 0;; ++round) {
      // Stages that leave warps idle move from warp to warp, as each warp has a scheduler of its own.
      const uint32_t turn = (warp_index() + round + block_index()) % block_warps;
      if (turn == 0) shared.pool.next_round(schedule, round == 0);
      sync_block();
      if (shared.pool.live() == 0) return;
      expand_masks(shared, turn);
      sync_block();
      commit(shared, turn);
      sync_block();
      if (turn == block_warps - 1) challenge(shared);
      sync_block();
      respond(shared);
      sync_block();
    }
  }

  // Line 11, a thread for each polynomial of y.
  PQ_DEVICE void expand_masks(const Shared& shared, uint32_t turn) const {
    PQ_NO_UNROLL
    for (uint32_t task = turn * warp_size + lane_index(); task < shared.pool.slots() * P::l; task += block_threads) {
      const uint32_t slot = task / P::l;
      const uint32_t s = task % P::l;
      Sponge sponge;
      sponge.put<0, hash_words>(&seeds[shared.pool.item(slot)].rho_2prime);
      sponge.pad<shake256_words, hash_words, 2>(shared.pool.attempt(slot) * P::l + s);
      squeeze_mask(sponge, state(slot).y[s]);
    }
  }

  // Lines 12 and 13, a warp for each attempt.
  PQ_DEVICE void commit(Shared& shared, uint32_t turn) const {
    Exchange& exchange = shared.exchanges[warp_index()];
    PQ_NO_UNROLL
    for (uint32_t slot = turn; slot < shared.pool.slots(); slot += block_warps) {
      AttemptState<P>& attempt = state(slot);
      const StoredPoly* a_hat = matrices + size_t{items[shared.pool.item(slot)].key} * P::k * P::l;
      SliceVector<P::l> y_hat;
      Slice y = mask(attempt, 0);
      PQ_NO_UNROLL
      for (int s = 0; s < P::l; ++s) {
        const Slice next = mask(attempt, s + 1 < P::l ? s + 1 : s);  // in flight during the NTT
        y_hat.set(s, Ntt::forward(y, exchange));
        y = next;
      }
      PQ_NO_UNROLL
      for (int r = 0; r < P::k; ++r) {
        ProductSum sum;
        sum.add(a_hat + r * P::l, y_hat);
        const Slice w = Ntt::inverse(sum.reduce(), exchange);
        attempt.w0[r].write(make_slice([&](int j) { return decompose<P>(w[j]).low; }));
        simple_bit_pack<P::w1_bits>(make_slice([&](int j) { return decompose<P>(w[j]).high; }), attempt.w1[r]);
      }
    }
  }

  // Lines 15 and 16, a thread for each attempt.
  PQ_DEVICE void challenge(Shared& shared) const {
    const uint32_t slot = lane_index();
    if (slot >= shared.pool.slots()) return;
    Sponge sponge;
    commitment_hash<P>(sponge, seeds[shared.pool.item(slot)].mu, reinterpret_cast<const uint8_t*>(state(slot).w1));
    sponge.get<P::c_tilde_size / 8>(shared.c_tilde[slot]);
    sample_in_ball_vartime<P>(sponge, shared.c[slot]);
  }

  // Lines 18 to 33, a warp for each item, which takes the item's attempts in order.
  PQ_DEVICE void respond(Shared& shared) const {
    AttemptPool& pool = shared.pool;
    PQ_NO_UNROLL
    for (uint32_t first = pool.claim(); first < pool.live(); first = pool.claim()) {
      const uint32_t item = pool.item(first);
      PQ_NO_UNROLL
      for (uint32_t slot = first; slot < pool.slots(); slot += pool.live()) {
        if (try_to_finish(shared, slot, item)) {
          pool.retire(first);
          break;
        }
      }
    }
  }

 private:
  PQ_DEVICE AttemptState<P>& state(uint32_t slot) const {
    return attempts[block_index() * AttemptPool::capacity + slot];
  }

  PQ_DEVICE static Slice mask(const AttemptState<P>& attempt, int s) {
    return bit_unpack<P::z_bits>(attempt.y[s], P::gamma1);
  }

  // Writes 16 bytes at a time. A block has 17 words, so every second block begins with a word of the one before.
  PQ_DEVICE static void squeeze_mask(Sponge& sponge, uint8_t* y) {
    struct alignas(16) Pair {
      uint64_t first, second;
    };
    constexpr int words = packed_size(P::z_bits) / 8;
    uint64_t held = 0;
    PQ_NO_UNROLL
    for (int at = 0; at < words; at += shake256_words) {
      sponge.permute();
      if (at % 2 == 0) {
        PQ_UNROLL
        for (int w = 0; w + 1 < shake256_words; w += 2) {
          if (at + w < words) store(y + 8 * (at + w), Pair{sponge.words[w], sponge.words[w + 1]});
        }
        held = sponge.words[shake256_words - 1];
      } else {
        PQ_UNROLL
        for (int w = 0; w < shake256_words; w += 2) {
          store(y + 8 * (at + w - 1), Pair{w == 0 ? held : sponge.words[w - 1], sponge.words[w]});
        }
      }
    }
  }

  PQ_DEVICE static Slice sum(const Slice& a, const Slice& b) {
    return make_slice([&](int j) { return a[j] + b[j]; });
  }

  PQ_DEVICE static Slice difference(const Slice& a, const Slice& b) {
    return make_slice([&](int j) { return a[j] - b[j]; });
  }

  // The checks, likeliest failure first; see mldsa::Attempt for why they may end early. |w0 - c s2| < gamma2 - beta
  // exactly when the standard's r0 passes. Products are cheaper to repeat than to keep, and nothing is written until
  // every check has passed.
  PQ_DEVICE bool try_to_finish(Shared& shared, uint32_t slot, uint32_t item) const {
    const AttemptState<P>& attempt = state(slot);
    const SecretTables<P, Product>& key = tables[items[item].key];
    Exchange& exchange = shared.exchanges[warp_index()];
    Slice w0 = attempt.w0[0].read();
    const Product c(shared.c[slot].coefficients, exchange);
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      const Slice next = attempt.w0[r + 1 < P::k ? r + 1 : r].read();  // in flight during the product
      if (reaches(difference(w0, c.times(key.s[P::l + r])), P::gamma2 - P::beta)) return false;
      w0 = next;
    }
    PQ_NO_UNROLL
    for (int s = 0; s < P::l; ++s) {
      if (reaches(sum(mask(attempt, s), c.times(key.s[s])), P::gamma1 - P::beta)) return false;
    }

    uint64_t hints = 0;  // bit 8r + j is the hint of this lane's coefficient j in polynomial r
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      const Slice ct0 = c.times(key.t0[r]);
      if (reaches(ct0, P::gamma2)) return false;
      const Slice low = sum(difference(attempt.w0[r].read(), c.times(key.s[P::l + r])), ct0);
      const Slice w1 = simple_bit_unpack<P::w1_bits>(attempt.w1[r]);
      uint32_t bits = 0;
      PQ_UNROLL
      for (int j = 0; j < slice_size; ++j) bits |= make_hint<P>(low[j], w1[j]) << j;
      hints |= uint64_t{bits} << 8 * r;
    }
    if (shuffle(running_sum(count_ones(hints)), warp_size - 1) > P::omega) return false;

    uint8_t* signature = signatures + size_t{item} * P::signature_size;
    warp_copy(signature, reinterpret_cast<const uint8_t*>(shared.c_tilde[slot]), P::c_tilde_size);
    PQ_NO_UNROLL
    for (int s = 0; s < P::l; ++s) {
      const Slice z = sum(mask(attempt, s), c.times(key.s[s]));
      sync_warp();
      bit_pack<P::z_bits>(z, P::gamma1, exchange.bytes());
      sync_warp();
      warp_copy(signature + P::z_offset + s * packed_size(P::z_bits), exchange.bytes(), packed_size(P::z_bits));
    }
    pack_hints(hints, signature + P::hint_offset);
    return true;
  }

  // Algorithm 20.
  PQ_DEVICE static void pack_hints(uint64_t hints, uint8_t* out) {
    uint32_t total = 0;
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      const auto bits = static_cast<uint8_t>(hints >> 8 * r);
      const uint32_t end = total + running_sum(count_ones(bits));
      uint32_t at = end - count_ones(bits);
      PQ_UNROLL
      for (int j = 0; j < slice_size; ++j) {
        if ((bits >> j & 1) != 0) out[at++] = static_cast<uint8_t>(slice_size * lane_index() + j);
      }
      total = shuffle(end, warp_size - 1);
      if (lane_index() == 0) out[P::omega + r] = static_cast<uint8_t>(total);
    }
    for (uint32_t at = total + lane_index(); at < P::omega; at += warp_size) out[at] = 0;
  }
};

}  // namespace pqsign::mldsa::gpu
