// One trial of SamplerZ (Algorithms 12 to 15), in two steps. A candidate needs only random bits, so many are drawn at
// once; whether it is accepted depends on the centre and the width. Neither step branches.
//
// A signature tries the candidates of its own stream in order. A block of the stream gives three, of five words each:
// bits 0 to 30 of the 72-bit value, bits 31 to 61, bits 62 to 71 under the sign bit, then the halves of the coin.
#pragma once

#include <array>

#include "engine/schemes/falcon/chacha.h"
#include "engine/schemes/falcon/tree.h"

namespace pqsign::falcon {

constexpr int candidate_words = 5;
constexpr int block_candidates = block_words / candidate_words;

// Table 3.1: entry i is 2^72 times the probability that z0 > i, in limbs of 31 bits, the lowest first.
PQ_INLINE constexpr std::array<uint32_t, 3> rcdt(int i) {
  constexpr uint64_t decimal[][2] = {// the digits above and below 10^18
                                     {3024, 686241123004913666},
                                     {1564, 742784480091954050},
                                     {636, 254429462080897535},
                                     {199, 560484645026482916},
                                     {47, 667343854657281903},
                                     {8, 595902006365044063},
                                     {1, 163297957344668388},
                                     {0, 117656387352093658},
                                     {0, 8867391802663976},
                                     {0, 496969357462633},
                                     {0, 20680885154299},
                                     {0, 638331848991},
                                     {0, 14602316184},
                                     {0, 247426747},
                                     {0, 3104126},
                                     {0, 28824},
                                     {0, 198},
                                     {0, 1}};
  __extension__ const auto value = static_cast<unsigned __int128>(decimal[i][0]) * 1000000000000000000 + decimal[i][1];
  return {static_cast<uint32_t>(value) & 0x7fffffff, static_cast<uint32_t>(value >> 31) & 0x7fffffff,
          static_cast<uint32_t>(value >> 62)};
}

// How many of the table's entries from `First` to `Last` exceed a value of `Limbs` limbs, which they also fit.
template <int Limbs, int First, int Last, class Words>
PQ_INLINE Words entries_above(const Words* limbs) {
  constexpr std::array<uint32_t, 3> entry = rcdt(First);
  static_assert(entry[Limbs - 1] != 0 && (Limbs == 3 || entry[Limbs % 3] == 0));
  Words borrow{};
  PQ_UNROLL
  for (int limb = 0; limb < Limbs; ++limb) borrow = (limbs[limb] - entry[limb] - borrow) >> 31;
  if constexpr (First < Last) borrow += entries_above<Limbs, First + 1, Last>(limbs);
  return borrow;
}

// BaseSampler and line 5 of SamplerZ: z = b + (2b - 1) z0, in two's complement. `Words` is uint32_t or a vector of
// them.
template <class Words>
PQ_INLINE Words candidate_z(const Words* words) {
  const Words limbs[3] = {words[0] & 0x7fffffff, words[1] & 0x7fffffff, words[2] & 0x3ff};
  // A short entry counts only where the value's higher limbs are zero.
  Words z0 = entries_above<1, 13, 17>(limbs) & (((0U - limbs[1]) >> 31) - 1);
  z0 = (z0 + entries_above<2, 6, 12>(limbs)) & (((0U - limbs[2]) >> 31) - 1);
  z0 += entries_above<3, 0, 5>(limbs);
  return (z0 ^ ((words[2] >> 31) - 1)) + 1;
}

// (u + 1) / 2^64 for the coin's 64 bits u. Each half is taken as a signed number, and 2^31 is added to it.
template <class R>
PQ_INLINE R candidate_coin(R high, R low) {
  return (high + 0x1p31) * 0x1p-32 + (low + (0x1p31 + 1)) * 0x1p-64;
}

// ApproxExp's polynomial, in floating point: exp(-t) to within 2^-50 of itself. In: 0 <= t <= ln 2.
template <class R>
PQ_INLINE R exp_minus(R t) {
  constexpr double c[] = {0x8000000000000000p-63, 0x7fffffffffff4800p-63, 0x400000000002b400p-63,
                          0x155555555581ff00p-63, 0x0555555555070f00p-63, 0x011111110e066fd0p-63,
                          0x002d82d8305b0feap-63, 0x000680681cf796e3p-63, 0x0000d00cf58f6f84p-63,
                          0x0000171d939de045p-63, 0x0000024fdcbf140ap-63, 0x00000036548cfc06p-63,
                          0x00000004741183a3p-63};
  // Estrin's scheme, whose chain of dependent steps is a third as long as Horner's.
  const R t2 = t * t;
  const R t4 = t2 * t2;
  R quads[3];
  PQ_UNROLL
  for (int i = 0; i < 3; ++i) quads[i] = (c[4 * i] - c[4 * i + 1] * t) + (c[4 * i + 2] - c[4 * i + 3] * t) * t2;
  return (quads[0] + quads[1] * t4) + (quads[2] + c[12] * t4) * (t4 * t4);
}

// Lines 6 and 7 of SamplerZ, with BerExp: negative if the candidate is accepted. In: 0 <= r <= 1.
//
// The factor ccs makes the rate of acceptance the same for every centre and width, and which trial succeeds says
// nothing of the value that it gives. So the number of trials is public (Howe, Prest, Ricosset and Rossi, 2020).
template <class R>
PQ_INLINE R rejection_margin(R z, R coin, double r, Leaf<double> leaf) {
  constexpr double base_weight = 0.15086504887537272;  // 1 / (2 sigma_max^2)
  constexpr double ln2 = 0.6931471805599453;
  const R z0 = from_bits<R>(to_bits(z - 0.5) << 1 >> 1) - 0.5;
  const R x = (z - r) * (z - r) * leaf.weight - z0 * z0 * base_weight;
  const R s = (x * (1 / ln2) - 0.5) + integer_shift;
  const R t = x - (s - integer_shift) * ln2;
  return from_bits<R>(to_bits(coin) + (to_bits(s) << 52)) - exp_minus(t) * leaf.ccs;  // coin 2^s - ccs exp(-t)
}

// The integer from which SamplerZ counts: it leaves 0 <= centre - result <= 1.
template <class R>
PQ_INLINE Complex<R> integer_below(Complex<R> centre) {
  return {nearest(centre.re - 0.5), nearest(centre.im - 0.5)};
}

}  // namespace pqsign::falcon
