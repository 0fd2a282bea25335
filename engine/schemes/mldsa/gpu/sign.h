// The kernels of signing (FIPS 204, Algorithm 7).
//
// A round of attempts is three kernels, one for each stage, so no warp waits while another hashes. The kernels of
// different streams fill each other's gaps.
#pragma once

#include "engine/schemes/mldsa/gpu/attempt.h"

namespace pqsign::mldsa::gpu {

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
    const auto s = [&](int i) {
      return bit_unpack<P::s_bits>(encoded + P::s_offset + i * packed_size(P::s_bits), P::eta);
    };
    if (const int row = r - P::l - P::k; row >= 0) {
      const Slice t0 = bit_unpack<d>(encoded + P::t0_offset + row * packed_size(d), 1 << (d - 1));
      const Slice s2 = s(P::l + row);
      Product::prepare(tables[key].t0_less_s2[row], make_slice([&](int j) { return t0[j] - s2[j]; }), exchange);
    } else {
      Product::prepare(tables[key].s[r], s(r), exchange);
    }
  }
};

// Kernel: lines 6 and 7, a thread for each item, which it puts in the first backlog.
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
  Backlog backlog;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_threads); }

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t index = grid_thread_index();
    if (index >= count) return;
    const Item item = items[index];
    backlog.entries[index] = {static_cast<uint32_t>(index), item.key, 0};
    if (index == 0) *backlog.size = count;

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

// Kernel: a warp for each few attempts. One warp's Keccak, on the logic units, overlaps another's NTT, on the
// multipliers. Moving some of Keccak's rotations to those only slows the masks.
template <class P, class Techniques>
struct Commit {
  struct Shared {
    Exchange exchanges[block_warps];
  };
  static constexpr int blocks_per_sm = 4;
  static constexpr uint32_t share = Attempts<P, Techniques>::warp_share;

  Attempts<P, Techniques> attempts;
  Round round;
  Tickets tickets;

  uint32_t blocks() const { return divide_up<uint32_t>(round.slots(), block_warps * share); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const auto attempt_in = [&](uint32_t slot) { return round.attempt_in(slot); };
    PQ_NO_UNROLL
    for (uint32_t first = tickets.take() * share; first < round.used_slots(); first = tickets.take() * share) {
      attempts.commit(first, std::min(first + share, round.used_slots()), attempt_in, shared.exchanges[warp_index()]);
    }
  }
};

// Kernel: a thread for each attempt.
template <class P, class Techniques>
struct Challenge {
  struct Shared {
    BytePoly c[block_threads];
  };
  static constexpr int blocks_per_sm = 4;

  Attempts<P, Techniques> attempts;
  Round round;

  uint32_t blocks() const { return divide_up<uint32_t>(round.slots(), block_threads); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const uint32_t slot = grid_thread_index();
    if (slot < round.used_slots()) attempts.challenge(slot, round.attempt_in(slot), shared.c[thread_index()]);
  }
};

// Kernel: a warp for each item in turn, which it signs or puts in the next backlog. An attempt that passes takes
// several times as long as one that fails, so no warp has a fixed share.
template <class P, class Techniques>
struct Respond {
  struct Shared {
    Draft<P> drafts[block_warps];
  };
  static constexpr int blocks_per_sm = 6;

  Attempts<P, Techniques> attempts;
  Round round;
  Backlog next;
  Tickets tickets;
  uint32_t multiprocessors;

  // It mostly waits for memory, so it leaves most of each multiprocessor to the kernels of other streams.
  PQ_INLINE uint32_t blocks() const {
    return std::min(2 * multiprocessors, divide_up<uint32_t>(round.places, block_warps));
  }

  PQ_DEVICE void operator()(Shared& shared) const {
    const uint32_t placed = uniform(round.used_places());
    PQ_NO_UNROLL
    for (uint32_t entry = tickets.take(); entry < placed; entry = tickets.take()) {
      const Pending pending = round.backlog.entries[entry];
      const bool done = attempts.respond(entry * round.width, round.width, pending, shared.drafts[warp_index()]);
      if (!done && lane_index() == 0) next.add(pending.after(round.width));
    }
    round.pass_on_unplaced(next, blocks() * block_threads);
  }
};

// Kernel: a block for each of the few items that the rounds left, which runs all three stages until the item is signed.
template <class P, class Techniques>
struct FinishItems {
  struct Shared {
    Exchange exchanges[block_warps];
    BytePoly c[warp_size];
    Draft<P> draft;
    bool done;
  };
  static constexpr int blocks_per_sm = 4;

  // How many attempts a block makes at once.
  static constexpr uint32_t share = 4;
  static constexpr uint32_t width = block_warps * share;
  static_assert(share <= Attempts<P, Techniques>::warp_share && width <= warp_size);

  Attempts<P, Techniques> attempts;
  Backlog backlog;
  uint32_t block_count;
  uint32_t* given_up;  // counts the items that reached the limit on attempts

  uint32_t blocks() const { return block_count; }

  PQ_DEVICE void operator()(Shared& shared) const {
    PQ_NO_UNROLL
    for (uint32_t entry = block_index(); entry < *backlog.size; entry += block_count) {
      Pending pending = backlog.entries[entry];
      while (pending.attempt < max_attempts && !try_next_attempts(shared, pending)) pending = pending.after(width);
      if (pending.attempt >= max_attempts && thread_index() == 0) atomic_add(given_up, 1);
    }
  }

 private:
  PQ_DEVICE bool try_next_attempts(Shared& shared, const Pending& pending) const {
    const uint32_t first = block_index() * width;
    const uint32_t own = first + uniform(warp_index()) * share;
    Exchange& exchange = shared.exchanges[warp_index()];
    const auto attempt_in = [&](uint32_t slot) { return pending.after(slot - first); };
    attempts.commit(own, own + share, attempt_in, exchange);
    sync_block();
    if (own == first) {
      if (const uint32_t i = lane_index(); i < width) attempts.challenge(first + i, pending, shared.c[i]);
      sync_warp();
      const bool done = attempts.respond(first, width, pending, shared.draft);
      if (lane_index() == 0) shared.done = done;
    }
    sync_block();
    return shared.done;
  }
};

}  // namespace pqsign::mldsa::gpu
