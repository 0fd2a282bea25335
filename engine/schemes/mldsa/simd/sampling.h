// The samplers of FIPS 204, section 7.3, and the commitment hash, with a sponge in every lane.
#pragma once

#include "engine/core/base/secret.h"
#include "engine/core/hashes/keccak/lane_sponges.h"
#include "engine/schemes/mldsa/simd/polynomial.h"

namespace pqsign::mldsa::simd {

using keccak::shake128_rate;
using keccak::shake256_rate;

template <class L>
using Sponges = keccak::LaneSponges<L>;

// Algorithm 32, for `Rows` rows of `Columns` entries that lie `stride` polynomials apart.
template <class L, int Rows, int Columns>
void expand_a_vartime(Poly<L>* matrix, int stride, const uint8_t* rho) {
  constexpr int blocks = 5;  // enough for all but about one polynomial in 2^132
  constexpr int step = 3 * L::width;
  alignas(64) uint8_t squeezed[L::sponges][divide_up(blocks * shake128_rate + Sponges<L>::overrun, 64) * 64];
  Sponges<L> sponges;
  for (int first = 0; first < Rows * Columns; first += L::sponges) {
    const int count = Rows * Columns - first < L::sponges ? Rows * Columns - first : L::sponges;
    sponges.clear();
    for (int lane = 0; lane < count; ++lane) {
      const int entry = first + lane;
      sponges.template start<shake128_rate, seed_size, 2>(lane, rho, entry % Columns + 256 * (entry / Columns));
    }
    int filled[L::sponges] = {};
    for (bool short_of_some = true; std::exchange(short_of_some, false);) {
      for (int block = 0; block < blocks; ++block) {
        sponges.template squeeze<shake128_rate>(squeezed[0] + block * shake128_rate, sizeof squeezed[0]);
      }
      for (int lane = 0; lane < count; ++lane) {
        int32_t* out = matrix[(first + lane) / Columns * stride + (first + lane) % Columns].coefficients();
        const uint8_t* in = squeezed[lane];
        const uint8_t* end = in + blocks * shake128_rate;
        int j = filled[lane];
        for (; j <= n - L::width && in + step <= end; in += step) {
          j += L::store_below_vartime(out + j, L::template unpack<24>(in) & 0x7fffff, q);
        }
        for (; j < n && in < end; in += 3) {
          out[j] = in[0] | in[1] << 8 | (in[2] & 0x7f) << 16;
          j += out[j] < q ? 1 : 0;
        }
        filled[lane] = j;
        short_of_some |= j < n;
      }
    }
  }
}

// The half-bytes that Algorithm 31 keeps, side by side.
template <class L, class P>
class KeptHalfBytes {
 public:
  void clear() {
    bits_ = 0;
    words_[0] = 0;
  }

  bool full() const { return bits_ >= 4 * n; }

  void take_block(const uint8_t* block) {
    constexpr uint64_t ones = 0x1111111111111111;
    for (int at = 0; at < shake256_rate && !full(); at += 8) {
      uint64_t b = 0;
      std::memcpy(&b, block + at, 8);
      const uint64_t too_large = b >> 3 & (P::eta == 2 ? b & b >> 1 & b >> 2 : b | b >> 1 | b >> 2);
      // Which half-bytes are discarded says nothing about those that are kept.
      const uint64_t mask = declassified((~too_large & ones) * 15);
      const uint64_t kept = L::extract_bits(b, mask);
      words_[bits_ / 64] |= kept << bits_ % 64;
      words_[bits_ / 64 + 1] = kept >> 1 >> (63 - bits_ % 64);
      bits_ += __builtin_popcountll(mask);
    }
  }

  void to_poly(Poly<L>& s) const {
    Arithmetic<L>::template unpack<4>(reinterpret_cast<const uint8_t*>(words_),
                                      [&](int j, typename L::Vec b) { s[j] = coefficient_from_half_byte<P>(b); });
  }

 private:
  uint64_t words_[4 * n / 64 + 1];
  unsigned bits_;
};

// The challenge c, as the list of its nonzero coefficients.
template <class L, class P>
class Challenge {
 public:
  // Algorithm 29, for `count` values of c~.
  static void sample_vartime(Challenge* challenges, int count, const uint8_t* const* c_tilde) {
    Sponges<L> sponges;
    sponges.clear();
    for (int lane = 0; lane < count && lane < L::sponges; ++lane) {  // g++ 12 cannot see that `count` is no more
      sponges.template start<shake256_rate, P::c_tilde_size, 0>(lane, c_tilde[lane], 0);
      challenges[lane] = {};
    }
    alignas(64) uint8_t blocks[L::sponges][shake256_rate + Sponges<L>::overrun];
    for (int skipped = 8, complete = 0; complete < count; skipped = 0) {
      sponges.template squeeze<shake256_rate>(blocks[0], sizeof blocks[0]);
      complete = 0;
      for (int lane = 0; lane < count; ++lane) {
        std::memcpy(&challenges[lane].signs_, blocks[lane], skipped);
        complete += challenges[lane].place(blocks[lane] + skipped, blocks[lane] + shake256_rate) ? 1 : 0;
      }
    }
  }

  int position(int term) const { return positions_[term + 1]; }
  int negative(int term) const { return static_cast<int>(signs_ >> term & 1); }

  void to_poly(Poly<L>& c) const {
    PQ_UNROLL
    for (auto& vector : c.vectors) vector = typename L::Vec{};
    for (int term = 0; term < P::tau; ++term) c.coefficients()[position(term)] = 1 - 2 * negative(term);
  }

 private:
  // True once all the terms are placed.
  bool place(const uint8_t* byte, const uint8_t* end) {
    int placed = placed_;
    for (; placed < P::tau && byte < end; ++byte) {
      const int i = n - P::tau + placed;
      const uint8_t j = *byte;
      if (j > i) continue;
      const uint8_t moved = terms_[j];
      terms_[i] = moved;
      positions_[moved] = static_cast<uint8_t>(i);
      terms_[j] = static_cast<uint8_t>(++placed);
      positions_[placed] = j;
    }
    placed_ = placed;
    return placed == P::tau;
  }

  uint64_t signs_;
  int placed_;
  uint8_t terms_[n];  // at each position, its term counted from 1, or 0
  uint8_t positions_[P::tau + 1];
};

// The inputs and outputs of c~ = H(mu, w1), for every lane.
template <class L, class P>
class Commitments {
 public:
  uint8_t* mu(int lane) { return inputs_[lane]; }
  uint8_t* w1(int lane, int r) { return inputs_[lane] + hash_size + r * packed_size(P::w1_bits); }
  const uint8_t* c_tilde(int lane) const { return outputs_[lane]; }

  // Of the first `count` lanes.
  void hash(int count) {
    for (int lane = 0; lane < count; ++lane) {
      uint8_t* input = inputs_[lane];
      std::memset(input + size, 0, blocks * shake256_rate - size);
      input[size] = keccak::shake_suffix;
      input[blocks * shake256_rate - 1] |= keccak::final_pad_bit;
    }
    if (count == 1) {
      uint64_t state[keccak::state_words] = {};
      const uint8_t* input = inputs_[0];
      Sponges<L>::absorber().absorb_one(state, &input, blocks);
      std::memcpy(outputs_[0], state, P::c_tilde_size);
      return;
    }
    Sponges<L> sponges;
    sponges.clear();
    sponges.absorb(inputs_[0], sizeof inputs_[0], blocks);
    sponges.template copy_out<P::c_tilde_size>(outputs_[0], sizeof outputs_[0]);
  }

 private:
  static constexpr size_t size = hash_size + P::w1_size;
  static constexpr size_t blocks = size / shake256_rate + 1;

  alignas(64) uint8_t inputs_[L::sponges][blocks * shake256_rate + packing_overrun];
  alignas(64) uint8_t outputs_[L::sponges][64];
};

}  // namespace pqsign::mldsa::simd
