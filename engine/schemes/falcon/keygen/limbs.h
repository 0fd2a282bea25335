// Polynomials modulo x^n + 1 whose coefficients are long numbers, and their products.
//
// A number is a run of signed limbs, the lowest first. Whatever its degree, a polynomial of the solver has no more
// than 1024 limbs in all, so the schoolbook product is cheap, and needs neither primes nor a conversion.
#pragma once

#include <cassert>

#include "engine/schemes/falcon/keygen/team.h"

namespace pqsign::falcon::keygen {

constexpr int limb_bits = 28;
constexpr double limb_base = 1 << limb_bits;

// value = low_limb(value) + 2^28 high_limbs(value), with -2^27 <= low_limb(value) < 2^27.
PQ_INLINE int32_t low_limb(uint32_t value) {
  return static_cast<int32_t>(value << (32 - limb_bits)) >> (32 - limb_bits);
}
PQ_INLINE int64_t high_limbs(int64_t value) { return (value + (1 << (limb_bits - 1))) >> limb_bits; }

// A number's limbs from `first` up to `end`, as a multiple of the weight of limb `end`.
PQ_INLINE double approximate(const int32_t* limbs, int first, int end) {
  double value = 0;
  for (int i = first; i < end; ++i) value = (value + limbs[i]) * (1 / limb_base);
  return value;
}

// A view of n coefficients of `size` limbs each.
struct LongPoly {
  int32_t* limbs;
  int n;
  int size;
  int stride = size;

  PQ_INLINE int32_t* operator[](int i) const { return limbs + i * stride; }

  // p(x) = even(x^2) + x odd(x^2).
  PQ_INLINE LongPoly even() const { return {limbs, n / 2, size, 2 * stride}; }
  PQ_INLINE LongPoly odd() const { return {limbs + stride, n / 2, size, 2 * stride}; }
};

// Writes a sum of products to a polynomial, or just a window of their limbs.
template <class Team, class P>
class ProductSum {
  using Run = typename Team::Run;
  static_assert(Run::size <= Scratch<P>::longest_run);

 public:
  // Each left factor has `left_size` limbs. The result gets the limbs from `first` on, as many as it has room for. If
  // some are left out below, its lowest limb may be off by a few bits.
  PQ_DEVICE ProductSum(Scratch<P>& scratch, LongPoly result, int left_size, int first = 0)
      : scratch_(scratch),
        result_(result),
        guard_(first > 0 ? 1 : 0),
        lowest_(first - guard_ - (left_size - 1)),
        pitch_(first + result.size - lowest_),
        runs_(divide_up(result.n * pitch_ - (left_size - 1), Run::size)) {
    assert(result.n * pitch_ <= P::n);
    Team::each(runs_ * Run::size, [sums = scratch.sums](int i) { sums[i] = 0; });
  }

  // Adds x^turn * left * right; a turn of n subtracts. In: at most 256 products of whole limbs meet in one sum.
  PQ_DEVICE void add(LongPoly left, LongPoly right, int turn = 0) {
    spread(right, turn);
    const int32_t* unturned = scratch_.words + left.n * pitch_ + left.size - 1;
    Team::each(runs_, [=, pitch = pitch_, sums = scratch_.sums](int index) {
      Run run;
      for (int limb = 0; limb < left.size; ++limb) {
        const int32_t* values = unturned + index * Run::size - limb;
        for (int i = 0; i < left.n; ++i) run.add(left[i][limb], values - i * pitch);
      }
      run.add_to(sums + index * Run::size);
    });
  }

  PQ_DEVICE void finish() {
    Team::each(result_.n, [result = result_, guard = guard_, pitch = pitch_, all = scratch_.sums](int i) {
      const int64_t* sums = all + i * pitch;
      int64_t carry = guard > 0 ? high_limbs(sums[0]) : 0;
      for (int limb = 0; limb < result.size; ++limb) {
        const int64_t value = sums[guard + limb] + carry;
        result[i][limb] = low_limb(value);
        carry = high_limbs(value);
      }
    });
  }

 private:
  // Lays out coefficients -n to n - 1 of x^turn * right, each cut or padded to the limbs that reach the window. A
  // shift in x and a shift in limbs are then both a plain offset.
  PQ_DEVICE void spread(LongPoly right, int turn) {
    int32_t* words = scratch_.words;
    Team::each(Run::size, [end = words + 2 * right.n * pitch_](int i) { end[i] = 0; });
    Team::each(2 * right.n, pitch_, [=, pitch = pitch_, lowest = lowest_](int row, int column) {
      const int power = row - right.n - turn;
      const int limb = lowest + column;
      const int32_t value = limb >= 0 && limb < right.size ? right[power & (right.n - 1)][limb] : 0;
      words[row * pitch + column] = (power & right.n) != 0 ? -value : value;
    });
  }

  Scratch<P>& scratch_;
  LongPoly result_;
  int guard_;   // a column below the window, for its carry
  int lowest_;  // the lowest limb of a right factor that matters
  int pitch_;   // from one coefficient to the next, in the scratch memory
  int runs_;
};

}  // namespace pqsign::falcon::keygen
