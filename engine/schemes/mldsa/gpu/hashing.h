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

// Kernel: Algorithm 32, a thread for each polynomial of each key's matrix. Threads gather what they accept in shared
// memory, and the warp writes it out a row at a time, so that the writes are coalesced.
struct ExpandMatrices {
  static constexpr int candidates = keccak::shake128_rate / 3;
  struct Shared {
    int32_t accepted[block_warps][warp_size][candidates + 1];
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

    auto& accepted = shared.accepted[warp_index()];
    StoredPoly* warp_polys = matrices + (index - lane_index());
    PQ_NO_UNROLL
    for (uint32_t filled = key < key_count ? 0 : n; any_lane(filled < n);) {
      sponge.permute();
      sync_warp();
      const uint32_t found = accept_below_q(sponge, accepted[lane_index()]);
      const uint32_t end = filled + found < n ? filled + found : n;
      sync_warp();
      for (int row = 0; row < warp_size; ++row) {
        const uint32_t range = shuffle(filled << 16 | end, row);
        PQ_UNROLL
        for (int pass = 0; pass < divide_up(candidates, warp_size); ++pass) {
          const uint32_t j = pass * warp_size + lane_index();
          if ((range >> 16) + j < (range & 0xffff)) warp_polys[row].coefficient((range >> 16) + j) = accepted[row][j];
        }
      }
      filled = end;
    }
  }

 private:
  PQ_DEVICE static uint32_t accept_below_q(const Sponge& sponge, int32_t* out) {
    uint32_t found = 0;
    PQ_UNROLL
    for (int i = 0; i < candidates; ++i) {
      const auto half = [&](int h) { return static_cast<uint32_t>(sponge.words[h / 2] >> h % 2 * 32); };
      const int at = 24 * i;
      const auto z = static_cast<int32_t>(funnel_right(half(at / 32), half(at / 32 + 1), at % 32) & 0x7fffff);
      out[found] = z;
      found += z < q ? 1 : 0;
    }
    return found;
  }
};

}  // namespace pqsign::mldsa::gpu
