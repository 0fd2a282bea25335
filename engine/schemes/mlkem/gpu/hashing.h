// ML-KEM's hashes and samplers (FIPS 203, sections 4.1 and 4.2.2). Each thread works on a sponge of its own.
#pragma once

#include "engine/core/gpu/sponge.h"
#include "engine/schemes/mlkem/gpu/polynomial.h"

namespace pqsign::mlkem::gpu {

constexpr int seed_words = seed_size / 8;
constexpr int sha3_512_words = keccak::sha3_512_rate / 8;

// The same field of each element of an array in device memory.
template <class Byte>
struct Strided {
  Byte* first;
  size_t stride;

  PQ_DEVICE Byte* operator[](size_t index) const { return first + index * stride; }
};
using Input = Strided<const uint8_t>;
using Output = Strided<uint8_t>;

// What the kernels with a thread for each item have in common.
struct ThreadEach {
  using Shared = NoSharedMemory;
  static constexpr int blocks_per_sm = 4;

  uint32_t count;

  uint32_t blocks() const { return divide_up<uint32_t>(count, block_threads); }
};

// Kernel: H(ek).
template <class P>
struct HashPublicKeys : ThreadEach {
  Input public_keys;
  Output hashes;

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t key = grid_thread_index();
    if (key >= count) return;
    Sponge sponge;
    sponge.shake256<keccak::sha3_suffix>(P::public_key_size,
                                         [&](uint32_t at) { return load<uint64_t>(public_keys[key] + at); });
    sponge.get<seed_words>(hashes[key]);
  }
};

// Kernel: (rho, sigma) = G(d, k).
struct ExpandSeeds : ThreadEach {
  uint32_t k;
  Input d;
  Output rho_sigma;

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t key = grid_thread_index();
    if (key >= count) return;
    Sponge sponge;
    sponge.put<0, seed_words>(d[key]);
    sponge.pad<sha3_512_words, seed_words, 1, keccak::sha3_suffix>(k);
    sponge.permute();
    sponge.get<2 * seed_words>(rho_sigma[key]);
  }
};

// Kernel: (K, r) = G(m, H(ek)).
struct DeriveSecrets : ThreadEach {
  const uint32_t* items;
  Input messages;
  Input key_hashes;
  Output secrets;
  Output coins;

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t item = grid_thread_index();
    if (item >= count) return;
    Sponge sponge;
    sponge.put<0, seed_words>(messages[item]);
    sponge.put<seed_words, seed_words>(key_hashes[items[item]]);
    sponge.pad<sha3_512_words, 2 * seed_words, 0, keccak::sha3_suffix>();
    sponge.permute();
    sponge.get<seed_words>(secrets[item]);
    PQ_UNROLL
    for (int w = 0; w < seed_words; ++w) store(coins[item] + 8 * w, sponge.words[seed_words + w]);
  }
};

// Kernel: Algorithm 18, lines 7 and 9 to 11. The ciphertexts are compared while J absorbs one of them.
template <class P>
struct RejectIfDifferent : ThreadEach {
  const uint32_t* items;
  Input z;
  Input given;
  Input remade;
  Output secrets;

  PQ_DEVICE void operator()(Shared& /*shared*/) const {
    const size_t item = grid_thread_index();
    if (item >= count) return;
    const uint8_t* own_z = z[items[item]];
    uint64_t difference = 0;
    Sponge sponge;
    sponge.shake256(seed_size + P::ciphertext_size, [&](uint32_t at) {
      const auto word = load<uint64_t>(at < seed_size ? own_z + at : given[item] + (at - seed_size));
      difference |= word ^ load<uint64_t>(at < seed_size ? own_z + at : remade[item] + (at - seed_size));
      return word;
    });
    const int64_t rejected = opaque(less_mask(0, count_ones(difference)));
    PQ_UNROLL
    for (int w = 0; w < seed_words; ++w) {
      const auto secret = load<uint64_t>(secrets[item] + 8 * w);
      store<uint64_t>(secrets[item] + 8 * w, secret ^ (rejected & (secret ^ sponge.words[w])));
    }
  }
};

// Kernel: Algorithm 7, a thread for each entry of each key's matrix. Threads gather what they accept in shared memory,
// and the warp writes it out an entry at a time, so that the writes are coalesced.
struct ExpandMatrices : ThreadEach {
  static constexpr int candidates = keccak::shake128_rate * 8 / 12;
  struct Shared {
    uint16_t accepted[block_warps][warp_size][candidates + 2];  // an odd number of words, for the banks
  };

  uint32_t k;
  Input rho;
  Entry* entries;

  PQ_DEVICE void operator()(Shared& shared) const {
    const uint32_t index = grid_thread_index();
    Sponge sponge;
    if (index < count) sponge.put<0, seed_words>(rho[index / (k * k)]);
    sponge.pad<shake128_words, seed_words, 2>(index % k + 256 * (index / k % k));

    auto& accepted = shared.accepted[warp_index()];
    Entry* warp_entries = entries + (index - lane_index());
    PQ_NO_UNROLL
    for (uint32_t filled = index < count ? 0 : n; any_lane(filled < n);) {
      sponge.permute();
      sync_warp();
      const uint32_t found = accept_below_q(sponge, accepted[lane_index()]);
      const uint32_t taken = found < n - filled ? found : n - filled;
      sync_warp();
      for (int row = 0; row < warp_size; ++row) {
        const uint32_t range = shuffle(filled << 16 | taken, row);
        PQ_UNROLL
        for (int pass = 0; pass < divide_up(candidates, warp_size); ++pass) {
          const uint32_t j = pass * warp_size + lane_index();
          if (j < (range & 0xffff)) warp_entries[row].coefficients[(range >> 16) + j] = accepted[row][j];
        }
      }
      filled += taken;
    }
  }

 private:
  PQ_DEVICE static uint32_t accept_below_q(const Sponge& sponge, uint16_t* out) {
    const auto half = [&](int h) { return static_cast<uint32_t>(sponge.words[h / 2] >> h % 2 * 32); };
    uint32_t found = 0;
    PQ_UNROLL
    for (int at = 0; at < 12 * candidates; at += 12) {
      const uint32_t candidate = funnel_right(half(at / 32), half(at / 32 + 1), at % 32) & 0xfff;
      out[found] = static_cast<uint16_t>(candidate);
      found += candidate < q ? 1 : 0;
    }
    return found;
  }
};

// The output of PRF in shared memory, for an eta of up to `Eta`.
template <int Eta>
class NoiseBytes {
 public:
  // One thread's work.
  PQ_DEVICE void sample(const uint8_t* seed, uint32_t counter) {
    Sponge sponge;
    sponge.put<0, seed_words>(seed);
    sponge.pad<shake256_words, seed_words, 1>(counter);
    PQ_NO_UNROLL
    for (int first = 0; first < size; first += 2 * shake256_words) {
      sponge.permute();
      PQ_UNROLL
      for (int h = 0; h < 2 * shake256_words; ++h) {
        if (first + h < size) words_[first + h] = static_cast<uint32_t>(sponge.words[h / 2] >> h % 2 * 32);
      }
    }
  }

  // Algorithm 8; a warp's work.
  template <int Used>
  PQ_DEVICE Slice read() const {
    const Slice bits = simple_bit_unpack<2 * Used>(reinterpret_cast<const uint8_t*>(words_));
    return make_slice([&](int j) { return centered_binomial<Used>(bits[j]); });
  }

 private:
  static constexpr int size = packed_size(2 * Eta) / 4;

  uint32_t words_[size + 3];  // unpacking reads past the end, and an odd number spreads threads over the banks
};

}  // namespace pqsign::mlkem::gpu
