// One pass through the loop of signing (FIPS 204, Algorithm 7, lines 11 to 33), in three stages. Each step has the
// shape that suits it: a thread for each sponge, a warp for each polynomial.
#pragma once

#include "engine/core/gpu/rounds.h"
#include "engine/schemes/mldsa/gpu/hashing.h"

namespace pqsign::mldsa::gpu {

template <class P, class Product>
struct SecretTables {
  typename Product::Small s[P::l + P::k];   // s1, then s2
  typename Product::Wide t0_less_s2[P::k];  // the hints need only the product with their difference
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

// The shared memory in which a warp builds a signature, so that none of it leaves until every check has passed.
template <class P>
struct Draft {
  Exchange exchange;
  alignas(Quad) uint64_t hints[P::k * n / 64];  // a bit for each coefficient
  uint8_t signature[P::signature_size + buffer_slack];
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
  PQ_DEVICE bool respond(uint32_t first, uint32_t count, const Pending& pending, Draft<P>& draft) const {
    PQ_NO_UNROLL
    for (uint32_t i = 0; i < count && pending.attempt + i < max_attempts; ++i) {
      if (try_to_finish(states[first + i], pending, draft)) return true;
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
      attempt.w0[r].write(make_slice([&](int j) { return decompose_unreduced<P>(w[j]).low; }));
      const Strided w1 = make_strided([&](int j) { return decompose_unreduced<P>(w[j]).high; });
      simple_bit_pack<P::w1_bits>(to_slice(w1, exchange), attempt.w1[r]);
    }
  }

  PQ_DEVICE static Strided mask(const AttemptState<P>& attempt, int s) {
    return bit_unpack_strided<P::z_bits, Aligned::Yes>(attempt.y[s], P::gamma1);
  }

  // Writes 16 bytes at a time. A block has 17 words, so the first or the last is written alone. Selecting the words
  // copies them; stored as they are, they would be tied to certain registers, at a cost in every round of Keccak.
  PQ_DEVICE static void squeeze_mask(Sponge& sponge, uint8_t* y) {
    struct alignas(16) Pair {
      uint64_t first, second;
    };
    constexpr int words = packed_size(P::z_bits) / 8;
    static_assert(words % 2 == 0 && words / shake256_words % 2 == 0);  // the last block is an even one
    PQ_NO_UNROLL
    for (int at = 0; at < words; at += shake256_words) {
      sponge.permute();
      const bool odd = at % 2 != 0;
      const auto word = [&](int w) { return odd ? sponge.words[w + 1] : sponge.words[w]; };
      PQ_UNROLL
      for (int w = 0; w + 1 < shake256_words; w += 2) {
        if (at + w < words) store(y + 8 * (at + at % 2 + w), Pair{word(w), word(w + 1)});
      }
      constexpr int last = shake256_words - 1;
      if (at + last < words) store(y + 8 * (odd ? at : at + last), odd ? sponge.words[0] : sponge.words[last]);
    }
  }

  // The checks, likeliest failure first; see mldsa::Attempt for why they may end early.
  PQ_DEVICE bool try_to_finish(const AttemptState<P>& attempt, const Pending& pending, Draft<P>& draft) const {
    const Tables& key = tables[pending.key];
    warp_prefetch(attempt.w0, sizeof attempt.w0);
    const Product c(attempt.c, draft.exchange);
    if (!low_bits_pass(attempt, key, c)) return false;
    warp_prefetch(attempt.y, sizeof attempt.y + sizeof attempt.w1);
    if (!draft_response(attempt, key, c, draft) || !find_hints(attempt, key, c, draft) || !draft_hints(draft)) {
      return false;
    }
    if (const int at = 4 * lane_index(); at < P::c_tilde_size) {
      store(draft.signature + at, load<uint32_t>(attempt.c_tilde + at));
    }
    sync_warp();
    copy_in_words<P::signature_size>(signatures + size_t{pending.item} * P::signature_size, draft.signature);
    return true;
  }

  // |w0 - c s2| < gamma2 - beta exactly when the standard's r0 passes.
  PQ_DEVICE static bool low_bits_pass(const AttemptState<P>& attempt, const Tables& key, const Product& c) {
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      const Slice w0 = attempt.w0[r].read();
      const Strided cs2 = c.times(key.s[P::l + r]);
      if (reaches(make_strided([&](int j) { return w0[j] - cs2[j]; }), P::gamma2 - P::beta)) return false;
    }
    return true;
  }

  // z = y + c s1. False if it is too large.
  PQ_DEVICE static bool draft_response(const AttemptState<P>& attempt, const Tables& key, const Product& c,
                                       Draft<P>& draft) {
    PQ_NO_UNROLL
    for (int s = 0; s < P::l; ++s) {
      const Strided y = mask(attempt, s);
      const Strided cs1 = c.times(key.s[s]);
      const Strided z = make_strided([&](int j) { return y[j] + cs1[j]; });
      if (reaches(z, P::gamma1 - P::beta)) return false;
      bit_pack<P::z_bits>(to_slice(z, draft.exchange), P::gamma1,
                          draft.signature + P::z_offset + s * packed_size(P::z_bits));
    }
    return true;
  }

  // False if c t0 is too large, which only ML-DSA-44's can be.
  PQ_DEVICE static bool find_hints(const AttemptState<P>& attempt, const Tables& key, const Product& c,
                                   Draft<P>& draft) {
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      const Slice w0 = attempt.w0[r].read();
      const Strided minus_w1 = bit_unpack_strided<P::w1_bits, Aligned::Yes>(attempt.w1[r], 0);
      const Strided moved = c.times(key.t0_less_s2[r]);
      if constexpr (P::tau << (d - 1) >= P::gamma2) {
        const Strided cs2 = c.times(key.s[P::l + r]);
        if (reaches(make_strided([&](int j) { return moved[j] + cs2[j]; }), P::gamma2)) return false;
      }
      const Slice words = make_slice([&](int j) { return ballot(make_hint<P>(w0[j] + moved[j], -minus_w1[j]) != 0); });
      if (lane_index() == 0) {
        store(&draft.hints[4 * r], quad_of(words, 0));
        store(&draft.hints[4 * r + 2], quad_of(words, 4));
      }
    }
    return true;
  }

  // Algorithm 20, with a lane for each quarter of a polynomial. False if there are too many. With z and r0 in range,
  // the hints follow from z, c and t, none of them secret.
  PQ_DEVICE static bool draft_hints(Draft<P>& draft) {
    uint8_t* out = draft.signature + P::hint_offset;
    for (int at = lane_index(); at < P::omega; at += warp_size) out[at] = 0;
    sync_warp();
    const bool has_quarter = lane_index() < 4 * P::k;
    uint64_t hints = has_quarter ? draft.hints[lane_index()] : 0;
    const uint32_t end = running_sum(count_ones(hints));
    if (any_lane(end > P::omega)) return false;
    if (has_quarter && lane_index() % 4 == 3) out[P::omega + lane_index() / 4] = static_cast<uint8_t>(end);
    PQ_NO_UNROLL
    for (; hints != 0; hints &= hints - 1) {
      out[end - count_ones(hints)] = static_cast<uint8_t>(64 * lane_index() + count_ones(~hints & (hints - 1)));
    }
    return true;
  }

  // warp_copy to any address, but with at most six of the bytes written singly. It may read a word too many.
  template <int Size>
  PQ_DEVICE static void copy_in_words(uint8_t* to, const uint8_t* from) {
    const int head = static_cast<int>(-reinterpret_cast<uintptr_t>(to) % 4);
    const int tail = Size - (Size - head) % 4;
    PQ_UNROLL
    for (int first = 0; first < Size; first += 4 * warp_size) {
      const int at = first + 4 * lane_index();
      if (first + 4 * warp_size + 3 > Size && head + at >= tail) break;
      store(to + head + at, funnel_right(load<uint32_t>(from + at), load<uint32_t>(from + at + 4), 8 * head));
    }
    const int single = lane_index() < head ? lane_index() : tail + lane_index() - head;
    if (single < Size) to[single] = from[single];
  }
};

}  // namespace pqsign::mldsa::gpu
