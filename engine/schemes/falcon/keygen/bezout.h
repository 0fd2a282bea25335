// Solves the NTRU equation at the bottom of the recursion, where it is in integers: a G - b F = q.
//
// That takes an extended gcd in constant time, by the division steps of Bernstein and Yang (ePrint 2019/266). Their
// batched form here is that of libsecp256k1 (its doc/safegcd_implementation.md): delta starts at 1/2, and a round of
// steps is worked out on the lowest limbs alone, as a matrix, which is then applied to the whole numbers.
//
// After N steps, u a + v b = 1, where u and v are tiny fractions with the denominator 2^N. So the solutions in real
// numbers are (F, G) = (-q v, q u) + t (a, b), for any t. They are integers when t = q v / a modulo 1, where the
// division is modulo a power of two.
#pragma once

#include "engine/schemes/falcon/keygen/limbs.h"
#include "engine/schemes/falcon/parameters.h"

namespace pqsign::falcon::keygen {

// For odd numbers a and b of `Size` limbs, of which they may leave up to 14 empty.
template <class Team, class P, int Size>
class Bezout {
 public:
  // A round is a limb's worth of steps. Random numbers of 3000 to 6000 bits were measured to take 2.019 steps a bit,
  // with a deviation under 20 steps.
  static constexpr int rounds = 2 * Size + Size / 50 + 2;

  PQ_DEVICE Bezout(Scratch<P>& scratch, const int32_t* a, const int32_t* b) : scratch_(scratch), a_(a), b_(b) {}

  // Runs the steps on (x, y) = (a, b), and says whether a and b are coprime.
  //
  // The usual way to get v is to carry a second pair of numbers through the steps. Here y starts as b + 2^K instead,
  // where K is one limb more than N. A step looks only at the lowest bits, which that 1 never reaches, so the steps are
  // the same. They are linear too, so x ends as the gcd plus 2^K v: the gcd in its lowest limb, and v above it.
  PQ_DEVICE bool run() {
    Team::each(length + 1, [x = number(0, 0), y = number(0, 1), a = a_, b = b_](int i) {
      x[i] = i < Size ? a[i] : 0;
      y[i] = i < Size ? b[i] : static_cast<int32_t>(i == length - 1);
      x[2 * pitch + i] = 0;
      y[2 * pitch + i] = 0;
    });
    int32_t twice_delta = 1;
    for (int round = 0; round < rounds; ++round) {
      const int32_t* x = number(round, 0);
      const int32_t* y = number(round, 1);
      int32_t* next_x = number(round + 1, 0);
      int32_t* next_y = number(round + 1, 1);
      const Steps steps = take_steps(twice_delta, x[0], y[0]);
      Team::each(length, [=](int i) {
        next_x[i] = steps.x.apply(x + i, y + i);
        next_y[i] = steps.y.apply(x + i, y + i);
      });
    }
    const auto gcd = static_cast<uint32_t>(sign());
    return ((gcd + 1) & ~2U) == 0;  // whether it is 1 or -1, without a branch
  }

  // The product v b, which is of the order of 1. The limbs that are read cover every likely size of b, and so of v.
  PQ_DEVICE double share_of_b() const {
    constexpr int window = 16;
    constexpr int end = rounds - Size + window;
    double share = approximate(b_, Size - window, Size) * approximate(cofactor(), rounds - Size - 2, end) * sign();
    for (int limb = 0; limb < window; ++limb) share *= limb_base;
    return share;
  }

  // Writes t, a fraction of `rounds` limbs, by Hensel's division: long division from the lowest limb up, in
  // which each digit is the one that clears the lowest limb of what is left.
  PQ_DEVICE void write_fraction(int32_t* t) const {
    int64_t* rest = scratch_.sums;
    const int32_t* a = a_;
    Team::each(rounds, [=, v = cofactor(), factor = int64_t{q} * sign()](int i) { rest[i] = factor * v[i]; });
    auto inverse = static_cast<uint32_t>(a[0]);  // right to 3 bits, and Newton's step doubles them
    for (int step = 0; step < 4; ++step) inverse *= 2 - inverse * a[0];
    int64_t carry = 0;
    for (int i = 0; i < rounds; ++i) {
      const int64_t lowest = rest[i] + carry;
      const int32_t digit = low_limb(static_cast<uint32_t>(lowest) * inverse);
      carry = (lowest - int64_t{digit} * a[0]) >> limb_bits;
      if (Team::leads()) t[i] = digit;
      const int reach = rounds - i < Size ? rounds - i : Size;
      Team::each(reach - 1, [=](int j) { rest[i + j + 1] -= int64_t{digit} * a[j + 1]; });
    }
  }

 private:
  static constexpr int length = rounds + 2;
  static constexpr int pitch = divide_up(length + 1, 16) * 16;
  static_assert(4 * pitch <= std::extent_v<decltype(Scratch<P>::words)>);

  struct Row {
    int32_t of_x;
    int32_t of_y;

    // One limb of (of_x x + of_y y) / 2^28. A carry moves up one limb only: the factors are near 2^14, so it is small.
    PQ_INLINE int32_t apply(const int32_t* x, const int32_t* y) const {
      const uint32_t upper = static_cast<uint32_t>(of_x) * x[1] + static_cast<uint32_t>(of_y) * y[1];
      const auto carry = static_cast<uint32_t>(high_limbs(int64_t{of_x} * x[0] + int64_t{of_y} * y[0]));
      return static_cast<int32_t>(carry + low_limb(upper));
    }
  };

  struct Steps {
    Row x;
    Row y;
  };

  // One round's steps on the lowest limbs. If y is odd, (x, y) becomes (y, y - x) when delta > 0, else (x, y + x). Then
  // y is halved; the rows double x instead, and so stay integers.
  PQ_DEVICE static Steps take_steps(int32_t& twice_delta, uint32_t x, uint32_t y) {
    Steps steps{{1, 0}, {0, 1}};
    PQ_UNROLL
    for (int step = 0; step < limb_bits; ++step) {
      // Each mask is all ones or all zeros, and (x ^ mask) - mask negates x under it.
      const int32_t odd = negative_mask(static_cast<int32_t>(y << 31));
      const int32_t subtract = negative_mask(-twice_delta);
      const int32_t swap = odd & subtract;
      y += ((x ^ subtract) - subtract) & odd;
      steps.y.of_x += ((steps.x.of_x ^ subtract) - subtract) & odd;
      steps.y.of_y += ((steps.x.of_y ^ subtract) - subtract) & odd;
      x += y & swap;  // y is now the old y - x, so this makes x the old y
      steps.x.of_x = 2 * (steps.x.of_x + (steps.y.of_x & swap));
      steps.x.of_y = 2 * (steps.x.of_y + (steps.y.of_y & swap));
      twice_delta = (twice_delta ^ swap) - swap + 2;  // 1 - delta after a swap, else 1 + delta
      y >>= 1;
    }
    return steps;
  }

  // Rounds alternate between two pairs of numbers, each with a zero limb on top.
  PQ_DEVICE int32_t* number(int round, int which) const { return scratch_.words + (round % 2 * 2 + which) * pitch; }

  // At the end, x = sign * (1 + 2^(28 + N) v).
  PQ_DEVICE int32_t sign() const { return number(rounds, 0)[0]; }
  PQ_DEVICE const int32_t* cofactor() const { return number(rounds, 0) + 1; }

  Scratch<P>& scratch_;
  const int32_t* a_;
  const int32_t* b_;
};

}  // namespace pqsign::falcon::keygen
