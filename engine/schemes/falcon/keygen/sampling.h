// Candidates for f and g (Algorithm 5, lines 1 to 5), drawn from SHAKE256.
#pragma once

#include "engine/core/hashes/keccak/permutation.h"
#include "engine/schemes/falcon/keygen/team.h"
#include "engine/schemes/falcon/parameters.h"

namespace pqsign::falcon::keygen {

// The largest magnitude that the encoding of f and g allows.
template <class P>
constexpr int32_t largest_coefficient = (1 << (P::fg_bits - 1)) - 1;

// Entry k is 2^63 Pr(|z| > k), for the discrete Gaussian of deviation 1.17 sqrt(q / 2n). The weight of z is r^(z^2),
// where r = exp(-n / (1.17^2 q)). All is in fixed point, so every compiler agrees; each entry is within 2^-57.
template <class P>
PQ_INLINE constexpr auto gaussian_tails() {
  __extension__ using Fixed = __int128;
  constexpr Fixed one = Fixed{1} << 63;
  const auto times = [](Fixed a, Fixed b) { return (a * b + one / 2) >> 63; };
  Fixed r = 0;
  Fixed term = one;
  for (int power = 1; term != 0; ++power) {
    r += term;
    term = -term * P::n * 10000 / (Fixed{117 * 117} * q * power);
  }

  std::array<Fixed, 64> weights{one};
  Fixed beyond = 0;
  Fixed ratio = r;
  for (size_t z = 1; z < weights.size(); ++z, ratio = times(ratio, times(r, r))) {
    weights[z] = times(weights[z - 1], ratio);
    beyond += weights[z];
  }
  const Fixed half_total = one / 2 + beyond;
  std::array<int64_t, largest_coefficient<P> + 1> tails{};
  for (size_t k = 0; k < tails.size(); beyond -= weights[++k]) {
    tails[k] = static_cast<int64_t>((beyond << 60) / (half_total >> 3));
  }
  return tails;
}

// A sponge gives one block: a word for each of this many coefficients, and a spare one.
constexpr int coefficients_per_sponge = keccak::shake256_rate / 8 - 1;

template <class P>
struct Candidate {
  static constexpr int sponges = P::n / coefficients_per_sponge;  // for each polynomial

  alignas(64) int32_t f[P::n + sponges];  // the spare values follow the coefficients
  alignas(64) int32_t g[P::n + sponges];
};

template <class Team, class P>
class Sampler {
 public:
  // Sponge s of an attempt is SHAKE256(seed, attempt, s), with both numbers in 32 bits. Its word w gives value
  // w * sponges + s of f or, for the second half of the sponges, the same of g. The last coefficient of each is drawn
  // again until the sum is odd. A value that cannot be encoded comes out as one beyond the limit.
  PQ_DEVICE static void draw(Scratch<P>& scratch, const uint8_t* seed, uint32_t attempt, Candidate<P>& candidate) {
    Team::each(2 * sponges / lanes, [&](int group) {
      const int first = group * lanes;
      draw_from_sponges(seed, attempt, first, (first < sponges ? candidate.f : candidate.g) + first % sponges);
    });
    make_sum_odd(scratch, candidate.f);
    make_sum_odd(scratch, candidate.g);
  }

 private:
  using Lanes = typename Team::Lanes;
  using Word = typename Lanes::Word;
  static constexpr int lanes = sizeof(Word) / 8;
  static constexpr int sponges = Candidate<P>::sponges;
  static constexpr int block_words = coefficients_per_sponge + 1;

  PQ_DEVICE static void draw_from_sponges(const uint8_t* seed, uint32_t attempt, int first, int32_t* values) {
    constexpr int seed_words = seed_size / 8;
    Word state[keccak::state_words] = {};
    PQ_UNROLL
    for (int w = 0; w < seed_words; ++w) {
      uint64_t word = 0;
      std::memcpy(&word, seed + 8 * w, 8);
      state[w] = Lanes::splat_word(word);
    }
    uint64_t numbers[lanes];
    for (int lane = 0; lane < lanes; ++lane) numbers[lane] = static_cast<uint64_t>(first + lane) << 32 | attempt;
    std::memcpy(&state[seed_words], numbers, sizeof numbers);
    state[seed_words + 1] = Lanes::splat_word(keccak::shake_suffix);
    state[block_words - 1] = Lanes::splat_word(uint64_t{keccak::final_pad_bit} << 56);
    keccak::permute<Lanes>(state);

    PQ_UNROLL
    for (int w = 0; w < block_words; ++w) {
      const Word drawn = gaussian(state[w]);
      uint64_t wide[lanes];
      std::memcpy(wide, &drawn, sizeof wide);
      for (int lane = 0; lane < lanes; ++lane) values[w * sponges + lane] = static_cast<int32_t>(wide[lane]);
    }
  }

  // The top bit gives the sign, and the others the magnitude.
  PQ_DEVICE static Word gaussian(Word random) {
    static constexpr auto tails = gaussian_tails<P>();
    const Word sign = random >> 63 & 1;
    const Word uniform = random & INT64_MAX;
    Word magnitude{};
    for (const int64_t tail : tails) magnitude += (uniform - tail) >> 63 & 1;
    return (magnitude ^ -sign) + sign;
  }

  PQ_DEVICE static void make_sum_odd(Scratch<P>& scratch, int32_t* values) {
    const auto total = static_cast<int32_t>(sum<Team, P::n>(scratch, [=](int i) { return values[i]; }));
    Team::each(1, [=](int /*only*/) {
      const int32_t others = total - values[P::n - 1];
      int32_t last = largest_coefficient<P> + 1;  // the candidate is rejected if no spare value serves
      for (int i = P::n + sponges - 1; i >= P::n - 1; --i) {
        last ^= (last ^ values[i]) & negative_mask((others + values[i]) << 31);
      }
      values[P::n - 1] = last;
    });
  }
};

}  // namespace pqsign::falcon::keygen
