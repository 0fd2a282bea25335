// The hashes and samplers that ML-DSA's kernels share. Each thread works on a sponge of its own.
#pragma once

#include "engine/core/gpu/sponge.h"
#include "engine/core/scheme/batch.h"
#include "engine/schemes/mldsa/gpu/slice.h"

namespace pqsign::mldsa::gpu {

constexpr int seed_words = seed_size / 8;
constexpr int hash_words = hash_size / 8;

struct HashWords {
  uint64_t words[hash_words];
};

// A small polynomial with a byte for each coefficient. The odd number of words spreads threads' rows over the banks.
struct alignas(4) BytePoly {
  int8_t coefficients[n + 4];
};

// Leaves mu at the start of the sponge.
PQ_DEVICE void message_representative(Sponge& sponge, const uint8_t* tr, const Item& item, const uint8_t* messages) {
  const uint8_t* message = messages + item.offset;
  if (item.form == MessageForm::Hashed) {
    PQ_UNROLL
    for (int w = 0; w < hash_words; ++w) sponge.words[w] = load_unaligned_word(message + 8 * w);
    return;
  }
  sponge.shake256(hash_size + item.size, [&](uint32_t at) {
    return load_unaligned_word(at < hash_size ? tr + at : message + (at - hash_size));
  });
}

// Leaves c~ = H(mu, w1) at the start of the sponge.
template <class P>
PQ_DEVICE void commitment_hash(Sponge& sponge, const HashWords& mu, const uint8_t* w1) {
  const auto* head = reinterpret_cast<const uint8_t*>(mu.words);
  sponge.shake256(hash_size + P::w1_size,
                  [&](uint32_t at) { return load<uint64_t>(at < hash_size ? head + at : w1 + (at - hash_size)); });
}

// FIPS 204, Algorithm 29, on the c~ at the start of the sponge.
template <class P>
PQ_DEVICE void sample_in_ball_vartime(Sponge& sponge, BytePoly& c) {
  for (int at = 0; at < n; at += 4) store<uint32_t>(c.coefficients + at, 0);
  sponge.pad<shake256_words, P::c_tilde_size / 8>();
  uint64_t signs = 0;
  int i = n - P::tau;
  PQ_NO_UNROLL
  for (int first = 1; i < n; first = 0) {
    sponge.permute();
    if (first == 1) signs = sponge.words[0];
    PQ_UNROLL
    for (int w = 0; w < shake256_words; ++w) {
      PQ_NO_UNROLL
      for (int shift = 0; w >= first && shift < 64 && i < n; shift += 8) {
        const auto j = static_cast<uint8_t>(sponge.words[w] >> shift);
        if (j > i) continue;
        c.coefficients[i++] = c.coefficients[j];
        c.coefficients[j] = static_cast<int8_t>(1 - 2 * static_cast<int>(signs & 1));
        signs >>= 1;
      }
    }
  }
}

// Kernel: tr = H(public key), a thread for each key.
template <class P>
struct HashPublicKeys {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 4;

  uint32_t count;
  const uint8_t* public_keys;
  uint8_t* out;
  size_t out_stride;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_threads); }

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t key = grid_thread_index();
    if (key >= count) return;
    Sponge sponge;
    sponge.shake256(P::public_key_size,
                    [&](uint32_t at) { return load<uint64_t>(public_keys + key * P::public_key_size + at); });
    sponge.get<hash_words>(out + key * out_stride);
  }
};

// Kernel: Algorithm 32, a thread for each polynomial of each key's matrix. Each thread gathers what it accepts in a row
// of shared memory, and half a warp writes out the row's whole quads, so that the writes are coalesced.
struct ExpandMatrices {
  static constexpr int candidates = keccak::shake128_rate / 3;
  static constexpr int row_quads = candidates / 4 + 1;  // up to three coefficients are left from the block before
  static constexpr int half_warp = warp_size / 2;
  static_assert(row_quads <= half_warp);

  struct Shared {
    alignas(Quad) int32_t accepted[block_threads][4 * row_quads];
  };
  static constexpr int blocks_per_sm = 5;

  uint32_t key_count;
  uint32_t rows;
  uint32_t columns;
  const uint8_t* rho;
  size_t rho_stride;
  StoredPoly* matrices;

  uint32_t blocks() const { return divide_up<uint32_t>(key_count * rows * columns, block_threads); }

  PQ_DEVICE void operator()(Shared& shared) const {
    const uint32_t index = grid_thread_index();
    const uint32_t key = index / (rows * columns);
    Sponge sponge;
    if (key < key_count) sponge.put<0, seed_words>(rho + key * rho_stride);
    sponge.pad<shake128_words, seed_words, 2>(index % columns + 256 * (index / columns % rows));

    int32_t* own = shared.accepted[thread_index()];
    const uint32_t j = lane_index() % half_warp;
    const uint32_t first_row = thread_index() - j;
    uint32_t held = 0;
    PQ_NO_UNROLL
    for (uint32_t written = key < key_count ? 0 : n / 4; any_lane(written < n / 4);) {
      sponge.permute();
      held = accept_below_q(sponge, own, held);
      const uint32_t end = std::min<uint32_t>(written + held / 4, n / 4);
      sync_warp();
      StoredPoly* polys = matrices + (index - j);
      PQ_UNROLL
      for (int row = 0; row < half_warp; ++row) {
        const Quad quad = load_shared_quad(shared.accepted[first_row + row] + 4 * std::min<uint32_t>(j, row_quads - 1));
        const int owner = lane_index() - j + row;
        const uint32_t at = shuffle(written, owner) + j;
        Quad& place = polys[row].quad(at);
        if (at < shuffle(end, owner)) place = quad;
      }
      sync_warp();
      store(own, load_shared_quad(own + held / 4 * 4));
      held %= 4;
      written = end;
    }
  }

 private:
  // Adds to the `held` coefficients of a row, and returns their new number.
  PQ_DEVICE static uint32_t accept_below_q(const Sponge& sponge, int32_t* row, uint32_t held) {
    PQ_UNROLL
    for (int i = 0; i < candidates; ++i) {
      const auto half = [&](int h) { return static_cast<uint32_t>(sponge.words[h / 2] >> h % 2 * 32); };
      const int at = 24 * i;
      const auto z = static_cast<int32_t>(funnel_right(half(at / 32), half(at / 32 + 1), at % 32) & 0x7fffff);
      row[held] = z;
      held -= less_mask(z, q);
    }
    return held;
  }
};

}  // namespace pqsign::mldsa::gpu
