// The complex roots of unity of the FFT.
#pragma once

#include <array>

#include "engine/schemes/falcon/real.h"

namespace pqsign::falcon {

// exp(i pi k / 1024), for k >= 0, by its Taylor series in 62-bit fixed point. Each part is within 2^-57 before it is
// rounded, and is the same under every compiler.
PQ_INLINE constexpr Complex<double> unit_root(int k) {
  __extension__ using Fixed = __int128;
  constexpr Fixed half_pi = 0x6487ed5110b4611a;
  const Fixed angle = half_pi * (k % 512) / 512;
  Fixed sums[4] = {};  // of the terms that multiply 1, i, -1 and -i
  Fixed term = Fixed{1} << 62;
  for (int power = 0; term != 0; term = (term * angle >> 62) / ++power) sums[(k / 512 + power) % 4] += term;
  return {static_cast<double>(static_cast<int64_t>(sums[0] - sums[2])) * 0x1p-62,
          static_cast<double>(static_cast<int64_t>(sums[1] - sums[3])) * 0x1p-62};
}

// A real polynomial modulo x^2m + 1 is held as its values at the m roots of x^m = i; the other values are conjugates.
// Root j is exp(2 pi i (4j + 1) / 4m). So root j + m/2 is its negative, and its square is root j of size m/2.
// This returns root j, for j < half = m/2 <= 256.
PQ_INLINE Complex<double> fft_root(int half, int j) {
  static constexpr auto table = [] {
    std::array<Complex<double>, 512> roots{};
    for (int size = 1; size < 512; size *= 2) {
      for (int i = 0; i < size; ++i) roots[size + i] = unit_root((4 * i + 1) * (256 / size));
    }
    return roots;
  }();
  return table[half + j];
}

// The low `Bits` bits of `value`, in reverse order.
template <int Bits>
PQ_INLINE constexpr int reversed(int value) {
  auto x = static_cast<uint32_t>(value);
  x = (x & 0x5555) << 1 | (x >> 1 & 0x5555);
  x = (x & 0x3333) << 2 | (x >> 2 & 0x3333);
  x = (x & 0x0f0f) << 4 | (x >> 4 & 0x0f0f);
  x = (x & 0x00ff) << 8 | x >> 8;
  return static_cast<int>(x >> (16 - Bits));
}

}  // namespace pqsign::falcon
