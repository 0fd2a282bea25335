// One pass through the loop of signing (FIPS 204, Algorithm 7, lines 11 to 33), in three stages. Each step has the
// shape that suits it: a thread for each sponge, a warp for each polynomial.
#pragma once

#include "engine/core/gpu/rounds.h"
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

// What one attempt leaves in device memory between stages. All of it is secret.
template <class P>
struct alignas(128) AttemptState {
  StoredPoly w0[P::k];  // each holds a Strided
  uint8_t y[P::l][packed_size(P::z_bits)];
  uint8_t w1[P::k][packed_size(P::w1_bits)];
  int8_t c[n];
  uint8_t c_tilde[P::c_tilde_size];
};

template <class P, class Techniques>
struct Attempts {
  using Ntt = typename Techniques::Ntt;
  using Product = typename Techniques::Product;
  using Tables = SecretTables<P, Product>;

  static constexpr uint32_t warp_share = warp_size / P::l;  // the attempts whose masks fill a warp's lanes

  const ItemSeeds* seeds;
  const StoredPoly* matrices;
  const Tables* tables;
  AttemptState<P>* states;  // one for each slot of a round
  uint8_t* signatures;

  // Lines 11 to 13, by one warp, for at most `warp_share` slots. `attempt_in(slot)` says what each is for.
  template <class AttemptIn>
  PQ_DEVICE void commit(uint32_t first, uint32_t end, AttemptIn attempt_in, Exchange& exchange) const {
    if (const uint32_t slot = first + lane_index() / P::l; slot < end) {
      expand_mask(slot, attempt_in(slot), lane_index() % P::l);
    }
    sync_warp();
    PQ_NO_UNROLL
    for (uint32_t slot = first; slot < end; ++slot) multiply_mask(slot, attempt_in(slot), exchange);
  }

  // Lines 15 and 16, by one thread, which builds c in shared memory.
  PQ_DEVICE void challenge(uint32_t slot, const Pending& pending, BytePoly& c) const {
    AttemptState<P>& attempt = states[slot];
    Sponge sponge;
    commitment_hash<P>(sponge, seeds[pending.item].mu, reinterpret_cast<const uint8_t*>(attempt.w1));
    sponge.get<P::c_tilde_size / 8>(attempt.c_tilde);
    sample_in_ball_vartime<P>(sponge, c);
    PQ_NO_UNROLL
    for (int at = 0; at < n; at += sizeof(Quad)) {
      Quad quad;
      PQ_UNROLL
      for (int w = 0; w < 4; ++w) quad.values[w] = load<int32_t>(c.coefficients + at + 4 * w);
      store(attempt.c + at, quad);
    }
  }

  // Lines 18 to 33, by one warp, for the `count` attempts from slot `first`. Whether one of them made the signature.
  PQ_DEVICE bool respond(uint32_t first, uint32_t count, const Pending& pending, Exchange& exchange) const {
    PQ_NO_UNROLL
    for (uint32_t i = 0; i < count && pending.attempt + i < max_attempts; ++i) {
      if (try_to_finish(states[first + i], pending, exchange)) return true;
    }
    return false;
  }

 private:
  // Line 11, for polynomial s of y, by one thread.
  PQ_DEVICE void expand_mask(uint32_t slot, const Pending& pending, uint32_t s) const {
    Sponge sponge;
    sponge.put<0, hash_words>(&seeds[pending.item].rho_2prime);
    sponge.pad<shake256_words, hash_words, 2>(pending.attempt * P::l + s);
    squeeze_mask(sponge, states[slot].y[s]);
  }

  // Lines 12 and 13, by one warp.
  PQ_DEVICE void multiply_mask(uint32_t slot, const Pending& pending, Exchange& exchange) const {
    AttemptState<P>& attempt = states[slot];
    const StoredPoly* a_hat = matrices + size_t{pending.key} * P::k * P::l;
    SliceVector<P::l> y_hat;
    Strided y[P::l];
    PQ_UNROLL
    for (int s = 0; s < P::l; ++s) y[s] = mask(attempt, s);  // all in flight before the first is needed
    PQ_UNROLL
    for (int s = 0; s < P::l; ++s) y_hat.slices[s] = Ntt::forward(y[s], exchange);
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      ProductSum sum;
      sum.add(a_hat + r * P::l, y_hat);
      const Strided w = Ntt::inverse(sum.reduce(), exchange);
      attempt.w0[r].write(make_slice([&](int j) { return decompose<P>(w[j]).low; }));
      const Strided w1 = make_strided([&](int j) { return decompose<P>(w[j]).high; });
      simple_bit_pack<P::w1_bits>(to_slice(w1, exchange), attempt.w1[r]);
    }
  }

  PQ_DEVICE static Strided mask(const AttemptState<P>& attempt, int s) {
    return bit_unpack_strided<P::z_bits>(attempt.y[s], P::gamma1);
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

  // w0 - c s2, for polynomial r.
  PQ_DEVICE static Strided low_bits(const AttemptState<P>& attempt, const Tables& key, const Product& c, int r) {
    const Strided w0{attempt.w0[r].read()};
    const Strided cs2 = c.times(key.s[P::l + r]);
    return make_strided([&](int j) { return w0[j] - cs2[j]; });
  }

  // z = y + c s1, for polynomial s.
  PQ_DEVICE static Strided response(const AttemptState<P>& attempt, const Tables& key, const Product& c, int s) {
    const Strided y = mask(attempt, s);
    const Strided cs1 = c.times(key.s[s]);
    return make_strided([&](int j) { return y[j] + cs1[j]; });
  }

  // The checks, likeliest failure first; see mldsa::Attempt for why they may end early. |w0 - c s2| < gamma2 - beta
  // exactly when the standard's r0 passes. Products are cheaper to repeat than to keep, and nothing is written until
  // every check has passed.
  PQ_DEVICE bool try_to_finish(const AttemptState<P>& attempt, const Pending& pending, Exchange& exchange) const {
    const Tables& key = tables[pending.key];
    const Product c(attempt.c, exchange);
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      if (reaches(low_bits(attempt, key, c, r), P::gamma2 - P::beta)) return false;
    }
    PQ_NO_UNROLL
    for (int s = 0; s < P::l; ++s) {
      if (reaches(response(attempt, key, c, s), P::gamma1 - P::beta)) return false;
    }

    uint64_t hints = 0;  // bit 8r + j is the hint of this lane's coefficient j in polynomial r
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      const Strided ct0 = c.times(key.t0[r]);
      if (reaches(ct0, P::gamma2)) return false;
      const Strided low = low_bits(attempt, key, c, r);
      const Strided minus_w1 = bit_unpack_strided<P::w1_bits>(attempt.w1[r], 0);
      uint32_t bits = 0;
      PQ_UNROLL
      for (int j = 0; j < slice_size; ++j) bits |= make_hint<P>(low[j] + ct0[j], -minus_w1[j]) << j;
      hints |= uint64_t{bits} << 8 * r;
    }
    if (shuffle(running_sum(count_ones(hints)), warp_size - 1) > P::omega) return false;

    uint8_t* signature = signatures + size_t{pending.item} * P::signature_size;
    warp_copy(signature, attempt.c_tilde, P::c_tilde_size);
    PQ_NO_UNROLL
    for (int s = 0; s < P::l; ++s) {
      const Slice z = to_slice(response(attempt, key, c, s), exchange);
      sync_warp();
      bit_pack<P::z_bits>(z, P::gamma1, exchange.bytes());
      sync_warp();
      copy_in_words<packed_size(P::z_bits)>(signature + P::z_offset + s * packed_size(P::z_bits), exchange.bytes());
    }
    pack_hints(hints, signature + P::hint_offset);
    return true;
  }

  // warp_copy to any address, but with only four of the bytes written singly. It may read a word too many.
  template <int Size>
  PQ_DEVICE static void copy_in_words(uint8_t* to, const uint8_t* from) {
    static_assert(Size % 4 == 0);
    const int head = 4 - static_cast<int>(reinterpret_cast<uintptr_t>(to) % 4);
    PQ_UNROLL
    for (int first = 0; first < Size - 4; first += 4 * warp_size) {
      const int at = first + 4 * lane_index();
      if (at < Size - 4) store(to + head + at, load_unaligned<1>(from + head + at)[0]);
    }
    const int single = lane_index() < head ? lane_index() : Size - 4 + lane_index();
    if (lane_index() < 4) to[single] = from[single];
  }

  // Algorithm 20.
  PQ_DEVICE static void pack_hints(uint64_t hints, uint8_t* out) {
    const uint32_t lanes_below = (1U << lane_index()) - 1;
    uint32_t total = 0;
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      const auto bits = static_cast<uint8_t>(hints >> 8 * r);
      PQ_UNROLL
      for (int j = 0; j < slice_size; ++j) {
        const bool hint = (bits >> j & 1) != 0;
        const uint32_t lanes = ballot(hint);
        if (hint) out[total + count_ones(lanes & lanes_below)] = static_cast<uint8_t>(warp_size * j + lane_index());
        total += count_ones(lanes);
      }
      if (lane_index() == 0) out[P::omega + r] = static_cast<uint8_t>(total);
    }
    for (uint32_t at = total + lane_index(); at < P::omega; at += warp_size) out[at] = 0;
  }
};

}  // namespace pqsign::mldsa::gpu
