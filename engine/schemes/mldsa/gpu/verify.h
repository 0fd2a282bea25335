// The kernels of verification (FIPS 204, Algorithm 8).
#pragma once

#include "engine/schemes/mldsa/gpu/hashing.h"
#include "engine/schemes/mldsa/hints.h"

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
    const Strided minus_t1 = bit_unpack_strided<t1_bits>(
        public_keys + key * P::public_key_size + P::t1_offset + r * packed_size(t1_bits), 0);
    const Strided scaled = make_strided([&](int j) { return minus_t1[j] * (1 << d); });
    t1_hat[grid_warp_index()].write(Ntt::forward(scaled, shared.exchanges[warp_index()]));
  }
};

template <class P>
struct alignas(32) VerifyingState {
  HashWords mu;
  uint8_t w1[P::k][packed_size(P::w1_bits)];
  uint8_t hints[P::k * n / 8];  // a bit for each coefficient
  BytePoly c;
  bool in_range;
};

template <class P>
PQ_DEVICE uint64_t c_tilde_word(const uint8_t* signatures, size_t index, int w) {
  return load_unaligned_word(signatures + index * P::signature_size + 8 * w);
}

// Kernel: lines 2, 3, 7 and 8, a thread for each item.
template <class P>
struct DecodeSignatures {
  struct Shared {
    BytePoly rows[block_warps][warp_size];  // each thread's c, and then its hints
  };
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  const Item* items;
  const uint8_t* messages;
  const uint8_t* signatures;
  const uint8_t* tr;
  VerifyingState<P>* states;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_threads); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const uint32_t index = grid_thread_index();
    BytePoly* rows = shared.rows[warp_index()];
    if (index < count) decode_challenge(index, rows[lane_index()]);
    copy_rows<n>(rows, [](VerifyingState<P>& state) { return state.c.coefficients; });
    if (index < count) decode_hints(index, rows[lane_index()].coefficients);
    copy_rows<P::k * n / 8>(rows, [](VerifyingState<P>& state) { return state.hints; });
  }

 private:
  PQ_DEVICE void decode_challenge(size_t index, BytePoly& c) const {
    const Item item = items[index];
    Sponge sponge;
    message_representative(sponge, tr + size_t{item.key} * hash_size, item, messages);
    sponge.get<hash_words>(&states[index].mu);
    PQ_UNROLL
    for (int w = 0; w < P::c_tilde_size / 8; ++w) sponge.words[w] = c_tilde_word<P>(signatures, index, w);
    sample_in_ball_vartime<P>(sponge, c);
  }

  PQ_DEVICE void decode_hints(size_t index, int8_t* bits) const {
    const HintView<P> h(signatures + index * P::signature_size + P::hint_offset);
    const bool well_formed = h.well_formed();
    states[index].in_range = well_formed;
    for (int at = 0; at < P::k * n / 8; at += 4) store<uint32_t>(bits + at, 0);
    for (int r = 0; well_formed && r < P::k; ++r) {
      for (int at = h.begin(r), end = h.end(r); at < end; ++at) {
        bits[(r * n + h.position(at)) / 8] |= static_cast<int8_t>(1 << h.position(at) % 8);
      }
    }
  }

  // The warp writes each of its threads' rows out together, so that the writes are coalesced.
  template <int Size, class Field>
  PQ_DEVICE void copy_rows(const BytePoly* rows, Field field) const {
    const uint32_t first = grid_thread_index() - lane_index();
    sync_warp();
    for (uint32_t row = 0; row < warp_size && first + row < count; ++row) {
      for (int at = 4 * lane_index(); at < Size; at += 4 * warp_size) {
        store(field(states[first + row]) + at, load<uint32_t>(rows[row].coefficients + at));
      }
    }
    sync_warp();
  }
};

// Kernel: lines 9 and 10, and the check on z, a warp for each item.
template <class P, class Ntt>
struct RecoverCommitments {
  struct Shared {
    Exchange exchanges[block_warps];
  };
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  const Item* items;
  const uint8_t* signatures;
  const StoredPoly* matrices;
  const StoredPoly* t1_hat;
  VerifyingState<P>* states;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_warps); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const size_t index = uniform(grid_warp_index());
    if (index >= count) return;
    VerifyingState<P>& state = states[index];
    Exchange& exchange = shared.exchanges[warp_index()];
    const uint8_t* packed_z = signatures + index * P::signature_size + P::z_offset;
    Strided z[P::l];
    PQ_UNROLL
    for (int s = 0; s < P::l; ++s)
      z[s] = bit_unpack_strided<P::z_bits>(packed_z + s * packed_size(P::z_bits), P::gamma1);
    const Slice c_hat = Ntt::forward(widen_strided(state.c.coefficients), exchange);
    SliceVector<P::l> z_hat;
    PQ_UNROLL
    for (int s = 0; s < P::l; ++s) {
      if (reaches(z[s], P::gamma1 - P::beta) && lane_index() == 0) state.in_range = false;
      z_hat.slices[s] = Ntt::forward(z[s], exchange);
    }

    const size_t first_row = size_t{items[index].key} * P::k;
    PQ_NO_UNROLL
    for (int r = 0; r < P::k; ++r) {
      const uint32_t hints = state.hints[r * warp_size + lane_index()];
      ProductSum sum;
      sum.add(matrices + (first_row + r) * P::l, z_hat);
      sum.add(t1_hat[first_row + r].read(), c_hat);
      const Slice w = to_slice(Ntt::inverse(sum.reduce(), exchange), exchange);
      simple_bit_pack<P::w1_bits>(
          make_slice([&](int j) { return use_hint<P>(hints >> j & 1, decompose_unreduced<P>(w[j])); }), state.w1[r]);
    }
  }
};

// Kernel: lines 12 and 13, a thread for each item.
template <class P>
struct CompareCommitments {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  const uint8_t* signatures;
  const VerifyingState<P>* states;
  uint8_t* verdicts;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_threads); }

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t index = grid_thread_index();
    if (index >= count) return;
    Sponge sponge;
    commitment_hash<P>(sponge, states[index].mu, reinterpret_cast<const uint8_t*>(states[index].w1));
    uint64_t differences = 0;
    PQ_UNROLL
    for (int w = 0; w < P::c_tilde_size / 8; ++w)
      differences |= sponge.words[w] ^ c_tilde_word<P>(signatures, index, w);
    verdicts[index] = states[index].in_range && differences == 0 ? 1 : 0;
  }
};

}  // namespace pqsign::mldsa::gpu
