// ML-KEM's hashes and samplers (FIPS 203, sections 4.1 and 4.2.2), with a different input in each Keccak lane.
#pragma once

#include "engine/core/hashes/keccak/lane_sponges.h"
#include "engine/schemes/mlkem/simd/polynomial.h"

namespace pqsign::mlkem::simd {

// Room for a seed or two in each lane, and for what vectors read and write past them.
template <class L>
struct LaneSeeds {
  static constexpr int stride = 2 * seed_size + 64;
  alignas(64) uint8_t of[L::sponges][stride];
};

// G of the first `Size` bytes in each lane: two seeds, or one seed and a byte.
template <class L, int Size>
void hash_g(const LaneSeeds<L>& in, LaneSeeds<L>& out) {
  keccak::LaneSponges<L> sponges;
  sponges.clear();
  for (int lane = 0; lane < L::sponges; ++lane) {
    sponges.template start<keccak::sha3_512_rate, Size / 8 * 8, Size % 8, keccak::sha3_suffix>(
        lane, in.of[lane], Size % 8 == 0 ? 0 : in.of[lane][Size - 1]);
  }
  sponges.template squeeze<2 * seed_size>(out.of[0], out.stride);
}

// H or J, by the suffix, of `Size` bytes in each lane. It must start out zeroed.
template <class L, int Size, uint8_t Suffix>
class LongHash {
 public:
  uint8_t* input(int lane) { return padded_[lane]; }

  void hash(LaneSeeds<L>& out) {
    for (auto& text : padded_) {
      text[Size] = Suffix;
      text[blocks * keccak::shake256_rate - 1] = keccak::final_pad_bit;
    }
    keccak::LaneSponges<L> sponges;
    sponges.clear();
    sponges.absorb(padded_[0], sizeof padded_[0], blocks);
    sponges.template copy_out<seed_size>(out.of[0], out.stride);
  }

 private:
  static_assert(Size % 8 == 0, "the two ends of the padding lie in different bytes");
  static constexpr int blocks = Size / keccak::shake256_rate + 1;

  uint8_t padded_[L::sponges][blocks * keccak::shake256_rate + Arithmetic<L>::overrun];
};

// The output of PRF for `Count` counters in each lane.
template <class L, int Count>
class NoiseBytes {
 public:
  // From the second seed of each lane, for the counters from `first` up to `end`.
  template <int Eta>
  void sample(const LaneSeeds<L>& seeds, int first, int end) {
    constexpr int rate = keccak::shake256_rate;
    constexpr int size = packed_size(2 * Eta);
    keccak::LaneSponges<L> sponges;
    for (int counter = first; counter < end; ++counter) {
      sponges.clear();
      for (int lane = 0; lane < L::sponges; ++lane) {
        sponges.template start<rate, seed_size, 1>(lane, seeds.of[lane] + seed_size, counter);
      }
      sponges.template squeeze<(size < rate ? size : rate)>(bytes_[0][counter], sizeof bytes_[0]);
      if constexpr (size > rate) sponges.template squeeze<size - rate>(bytes_[0][counter] + rate, sizeof bytes_[0]);
    }
  }

  const uint8_t* of(int lane, int counter) const { return bytes_[lane][counter]; }

 private:
  alignas(64) uint8_t bytes_[L::sponges][Count][256];
};

// Algorithm 7. It gathers entries of any keys' matrices until every lane has one.
template <class L>
class MatrixSampler {
  using Entry = typename Arithmetic<L>::Entry;

 public:
  // The matrix is complete after finish(), and rho is read at once.
  template <int K>
  void add(Entry (&matrix)[K][K], const uint8_t* rho, bool transposed) {
    for (int i = 0; i < K; ++i) {
      for (int j = 0; j < K; ++j) {
        if (count_ == 0) sponges_.clear();
        sponges_.template start<rate, seed_size, 2>(count_, rho, transposed ? i + 256 * j : j + 256 * i);
        entries_[count_++] = reinterpret_cast<int16_t*>(&matrix[i][j]);
        if (count_ == L::sponges) finish();
      }
    }
  }

  void finish() {
    int filled[L::sponges] = {};
    for (bool short_of_some = count_ > 0; std::exchange(short_of_some, false);) {
      sponges_.template squeeze<rate>(blocks_[0], sizeof blocks_[0]);
      for (int lane = 0; lane < count_; ++lane) {
        filled[lane] = accept_vartime(blocks_[lane], entries_[lane], filled[lane]);
        short_of_some |= filled[lane] < n;
      }
    }
    count_ = 0;
  }

 private:
  static constexpr int rate = keccak::shake128_rate;

  PQ_INLINE static int accept_vartime(const uint8_t* block, int16_t* out, int filled) {
    PQ_UNROLL
    for (int at = 0; at < rate; at += 24) {
      if (filled >= n) break;
      filled += L::store_twelve_bits_below_vartime(out + filled, block + at, q);
    }
    return filled;
  }

  keccak::LaneSponges<L> sponges_;
  alignas(64) uint8_t blocks_[L::sponges][192];
  int16_t* entries_[L::sponges];
  int count_ = 0;
};

}  // namespace pqsign::mlkem::simd
