// Solves the NTRU equation f G - g F = q (Algorithms 6 and 7) through the tower of field norms of Pornin and Prest
// (ePrint 2019/015), with one reduction at the top in place of one at every depth.
//
// Let f_0 = f and f_{d+1}(x^2) = f_d(x) f_d(-x), and the same for g, down to two integers a and b. bezout.h solves
// their equation as (F, G) = (-q v, q u) + t (a, b). Lifting multiplies F by g_d(-x) and G by f_d(-x), which keeps that
// form, and multiplies t by (f_d g_d)(-x). Whole multiples of (f_d, g_d) make no difference, so only t modulo 1 is
// lifted: in fixed point, and with no division. At the top, with s = v b,
//
//   (F, G) = (-q s / g, q (1 - s) / f) + t (f, g).
//
// Numbers have fixed sizes. One that overflows spoils the result, which the exact check at the end then rejects.
#pragma once

#include "engine/schemes/falcon/keygen/bezout.h"
#include "engine/schemes/falcon/keygen/sampling.h"
#include "engine/schemes/falcon/keygen/transforms.h"

namespace pqsign::falcon::keygen {

// The limbs of a coefficient of f_d, and of f_{d-1} g_{d-1}, which is as large. k limbs hold 28 k - 1 bits. The bits of
// the largest coefficient were measured on 1500 candidates of each degree that had passed the norm checks. These are
// the largest means and deviations, over both degrees and both kinds of polynomial:
//
//   depth      1     2     3    4    5    6    7     8     9    10
//   mean    10.6  23.9  49.8  101  201  399  793  1576  3136  6253
//   dev.     0.2   0.3   0.6  1.3  2.5  4.3  7.3    13    25    34
PQ_INLINE constexpr int norm_limbs(int depth) {
  constexpr int limbs[] = {1, 1, 1, 2, 4, 8, 16, 30, 59, 117, 231};
  return limbs[depth];
}

// An error in t at depth d reaches F multiplied by about f_d g_d. One more limb makes it negligible.
PQ_INLINE constexpr int fraction_limbs(int depth) { return norm_limbs(depth + 1) + 1; }

// Where the norms at a depth begin, among those of depths 1 and more.
template <class P>
PQ_INLINE constexpr int tower_offset(int depth) {
  int offset = 0;
  for (int d = 1; d < depth; ++d) offset += (P::n >> d) * norm_limbs(d);
  return offset;
}

// What a team works on most. On the GPU this is shared memory.
template <class P>
struct NearMemory {
  Scratch<P> scratch;
  Spectrum<P> f;
  Spectrum<P> g;
};

template <class P>
struct FarMemory {
  static constexpr int tower_size = tower_offset<P>(P::log_n + 1);

  Candidate<P> candidate;
  alignas(64) int32_t big_f[P::n];
  alignas(64) int32_t big_g[P::n];
  alignas(64) int16_t h[P::n];
  alignas(64) int16_t inverse_of_f[P::n];

  alignas(64) int32_t f_norms[tower_size];
  alignas(64) int32_t g_norms[tower_size];
  alignas(64) int32_t product[P::n];
  alignas(64) int32_t fraction[P::n];
  alignas(64) int32_t lifted_fraction[P::n];
  Spectrum<P> t;
};

template <class Team, class P>
class Solver {
 public:
  PQ_DEVICE Solver(NearMemory<P>& near, FarMemory<P>& far) : near_(near), far_(far) {}

  // In: the candidate, with odd sums, and its spectra.  Out: whether big_f and big_g are a solution within +-127.
  // Either verdict may be public: the candidate that is kept always succeeds, and is independent of the others.
  PQ_DEVICE bool solve() {
    for (int depth = 0; depth < P::log_n; ++depth) {
      take_norm(f(depth), f(depth + 1));
      take_norm(g(depth), g(depth + 1));
    }
    Bezout<Team, P, norm_limbs(P::log_n)> bezout(near_.scratch, f(P::log_n).limbs, g(P::log_n).limbs);
    if (!Team::declassified(bezout.run())) return false;
    const double s = bezout.share_of_b();

    LongPoly t{far_.fraction, 1, bezout.rounds};
    bezout.write_fraction(t.limbs);
    for (int depth = P::log_n - 1; depth > 0; --depth) t = lift(t, depth);
    reduce(t, s);
    return Team::declassified(is_short()) && Team::declassified(is_exact());
  }

 private:
  using Products = ProductSum<Team, P>;
  using Transform = Fft<Team, P>;

  PQ_DEVICE static LongPoly at_depth(int32_t* top, int32_t* norms, int depth) {
    return {depth == 0 ? top : norms + tower_offset<P>(depth), P::n >> depth, norm_limbs(depth)};
  }
  PQ_DEVICE LongPoly f(int depth) const { return at_depth(far_.candidate.f, far_.f_norms, depth); }
  PQ_DEVICE LongPoly g(int depth) const { return at_depth(far_.candidate.g, far_.g_norms, depth); }

  // Equation 3.25: even^2 - x odd^2.
  PQ_DEVICE void take_norm(LongPoly p, LongPoly norm) {
    Products sum(near_.scratch, norm, p.size);
    sum.add(p.even(), p.even());
    sum.add(p.odd(), p.odd(), norm.n + 1);
    sum.finish();
  }

  // t(x^2) (f_d g_d)(-x) modulo 1.
  PQ_DEVICE LongPoly lift(LongPoly t, int depth) {
    const LongPoly product{far_.product, 2 * t.n, norm_limbs(depth + 1)};
    Products sum(near_.scratch, product, norm_limbs(depth));
    sum.add(f(depth), g(depth));
    sum.finish();

    const LongPoly lifted{t.limbs == far_.fraction ? far_.lifted_fraction : far_.fraction, product.n,
                          fraction_limbs(depth)};
    for (int odd = 0; odd < 2; ++odd) {
      Products half(near_.scratch, odd == 1 ? lifted.odd() : lifted.even(), product.size, t.size - lifted.size);
      half.add(odd == 1 ? product.odd() : product.even(), t, odd * t.n);
      half.finish();
    }
    return lifted;
  }

  // The last lift, for which doubles are enough, and Babai's reduction. Any solution is q (-g*, f*) / (f f* + g g*),
  // which is orthogonal to (f, g), plus a real multiple of (f, g). The reduced one has that multiple modulo 1.
  PQ_DEVICE void reduce(LongPoly t, double s) {
    const Spectrum<P>& f = near_.f;
    const Spectrum<P>& g = near_.g;
    Spectrum<P>& multiple = far_.t;
    Transform::forward(multiple, [=](int i) { return i % 2 == 0 ? approximate(t[i / 2], 0, t.size) : 0.0; });
    Team::each(Transform::size, [&](int j) {
      const double f_norm = f[j].norm();
      const double g_norm = g[j].norm();
      const double projection = q * ((1 - s) * g_norm - s * f_norm) * reciprocal(f_norm * g_norm * (f_norm + g_norm));
      multiple.set(j, multiple[j] * f.opposite(j) * g.opposite(j) + (f[j] * g[j]).conjugate().scaled(projection));
    });
    Transform::change_coefficients(multiple, [](double c) { return c - nearest(c); });
    Team::each(Transform::size, [&](int j) {
      const Complex<double> f_j = f[j];
      const Complex<double> g_j = g[j];
      const double scale = q * reciprocal(f_j.norm() + g_j.norm());
      near_.f.set(j, multiple[j] * f_j - g_j.conjugate().scaled(scale));
      near_.g.set(j, multiple[j] * g_j + f_j.conjugate().scaled(scale));
    });
    round(near_.f, far_.big_f);
    round(near_.g, far_.big_g);
  }

  PQ_DEVICE static void round(Spectrum<P>& values, int32_t* coefficients) {
    Transform::inverse(values, [=](int i, double c) { coefficients[i] = low_limb(to_bits(c + integer_shift)); });
  }

  PQ_DEVICE bool is_short() {
    constexpr int32_t limit = (1 << (big_f_bits - 1)) - 1;
    const auto misfits = [&](int i) { return exceeds(far_.big_f[i], limit) + exceeds(far_.big_g[i], limit); };
    return sum<Team, P::n>(near_.scratch, misfits) < 1;
  }

  // In integers. All four polynomials are short, so no coefficient of the result overflows its limb.
  PQ_DEVICE bool is_exact() {
    Products determinant(near_.scratch, {far_.product, P::n, 1}, 1);
    determinant.add(f(0), {far_.big_g, P::n, 1});
    determinant.add(g(0), {far_.big_f, P::n, 1}, P::n);
    determinant.finish();
    return sum<Team, P::n>(near_.scratch, [&](int i) { return exceeds(far_.product[i] - (i == 0 ? q : 0), 0); }) < 1;
  }

  NearMemory<P>& near_;
  FarMemory<P>& far_;
};

}  // namespace pqsign::falcon::keygen
