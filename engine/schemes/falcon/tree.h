// What signing needs of a private key: its basis B = [[g, -f], [G, -F]], and the LDL* tree of B B* (Algorithm 9).
//
// Below the root, a node's Gram matrix comes from splitting a self-adjoint polynomial, whose values are real. Take two
// of them, a and b, at opposite roots w and -w. Then D00 is their mean, D11 is their harmonic mean, and L10 is w times
// the ratio (a - b) / (a + b). So a node is one real ratio for each pair, and needs no subtraction of like quantities.
// The values are kept divided by 2 sigma^2, as "weights": a leaf's is then SamplerZ's 1 / (2 sigma'^2).
//
// The n/2 weights below D00 and the n/2 below D11 lie in one array. A node is a run of 2^(level + 1) of them, whose
// halves become its children.
#pragma once

#include <cstddef>

#include "engine/schemes/falcon/encoding.h"
#include "engine/schemes/falcon/fft.h"

namespace pqsign::falcon {

// A width of SamplerZ.
template <class R>
struct Leaf {
  R weight;  // 1 / (2 sigma'^2)
  R ccs;     // sigma_min / sigma'
};

template <class P, class R>
PQ_INLINE Leaf<R> leaf_of(R weight) {
  return {weight, P::sigma_min * square_root(weight + weight)};
}

// The weights that a pair gives to the first child and the second, and its ratio.
template <class R>
PQ_INLINE std::tuple<R, R, R> split_weights(R a, R b) {
  const R share = reciprocal(a + b);
  return {0.5 * (a + b), (a + a) * b * share, (a - b) * share};
}

// Four polynomials in the FFT's form.
template <class P, class R, int Stride = 1>
struct Basis {
  static constexpr int m = P::n / 2;
  static constexpr int size = 4 * m;
  using Poly = Array<Complex<R>, Stride>;

  Poly values;

  PQ_INLINE Poly f() const { return values; }
  PQ_INLINE Poly big_f() const { return values.from(m); }
  // The second entry of the second row, once that is made orthogonal to the first: q g* / D00. It starts as g.
  PQ_INLINE Poly orthogonal() const { return values.from(2 * m); }
  // The root of the tree.
  PQ_INLINE Poly l10() const { return values.from(3 * m); }

  // Takes f, g and F from an encoded key. `set(to, value)` stores a double in an R, or in one lane of it.
  template <class Team, class Set>
  PQ_INLINE void decode(const uint8_t* key, Set set) const {
    Team::each(m, [&](int i) PQ_INLINE_LAMBDA {
      const int place = Fourier<P, Team>::place(i);
      set(f()[place].re, unpack_signed<P::fg_bits>(key + P::f_offset, i));
      set(f()[place].im, unpack_signed<P::fg_bits>(key + P::f_offset, i + m));
      set(orthogonal()[place].re, unpack_signed<P::fg_bits>(key + P::g_offset, i));
      set(orthogonal()[place].im, unpack_signed<P::fg_bits>(key + P::g_offset, i + m));
      set(big_f()[place].re, unpack_signed<big_f_bits>(key + P::big_f_offset, i));
      set(big_f()[place].im, unpack_signed<big_f_bits>(key + P::big_f_offset, i + m));
    });
  }

  // Completes a decoded basis, and gives the n weights below the root.
  template <class Team>
  PQ_INLINE void expand(Array<R, Stride> weights) const {
    using Fft = Fourier<P, Team>;
    const Poly g = orthogonal();
    const Poly big_g = l10();
    PQ_NO_UNROLL
    for (int poly = 0; poly < 4; ++poly) {
      if (poly == 3) solve_for_big_g<Team>(g, big_g);
      Fft::forward(values.from(poly * m));
    }
    constexpr double to_weight = 1 / (2 * P::sigma * P::sigma);
    const auto decompose = [&](int j) PQ_INLINE_LAMBDA {
      const R d00 = f()[j].norm() + g[j].norm();
      const R inverse = reciprocal(d00);
      return std::tuple{(big_g[j].times_conjugate(g[j]) + big_f()[j].times_conjugate(f()[j])).scaled(inverse),
                        g[j].conjugate().scaled(inverse * double{q}), d00 * to_weight,
                        inverse * (to_weight * q * q)};  // D00 D11 is the determinant, q^2
    };
    Team::assign(m, decompose, l10(), orthogonal(), weights, weights.from(m));
  }

 private:
  // The coefficients of (q + g F) / f. Rounding them takes away the error that small values of f bring.
  template <class Team>
  PQ_INLINE void solve_for_big_g(Poly g, Poly big_g) const {
    const auto quotient = [&](int j) PQ_INLINE_LAMBDA {
      Complex<R> product = g[j] * big_f()[j];
      product.re += double{q};
      return std::tuple{product.times_conjugate(f()[j]).scaled(reciprocal(f()[j].norm()))};
    };
    Team::assign(m, quotient, big_g);
    Fourier<P, Team>::inverse_to_integers(big_g);
  }
};

// A key with its whole tree, for when it signs many times.
template <class P>
class ExpandedKey {
  static constexpr int m = P::n / 2;
  static constexpr int levels = P::log_n - 1;

 public:
  template <class Team>
  PQ_INLINE void expand(const uint8_t* key) {
    basis().template decode<Team>(key, [](double& to, double value) PQ_INLINE_LAMBDA { to = value; });
    basis().template expand<Team>({weights_});
    for (int level = levels - 1; level >= 0; --level) {
      Team::each(m, [&](int pair) PQ_INLINE_LAMBDA {
        const int first = pair + (pair >> level << level);
        const int second = first + (1 << level);
        std::tie(weights_[first], weights_[second], ratios_[level][pair]) =
            split_weights(weights_[first], weights_[second]);
      });
    }
    Team::each(P::n, [&](int i) PQ_INLINE_LAMBDA { ccs_[i] = leaf_of<P>(weights_[i]).ccs; });
  }

  PQ_INLINE Basis<P, double> basis() { return {{basis_}}; }
  PQ_INLINE void enter(int /*level*/, int /*start*/) {}
  PQ_INLINE double ratio(int level, int start, int pair) const { return ratios_[level][start / 2 + pair]; }
  PQ_INLINE Leaf<double> leaf(int index) const { return {weights_[index], ccs_[index]}; }

 private:
  Complex<double> basis_[Basis<P, double>::size];
  double ratios_[levels][m];
  double weights_[P::n];
  double ccs_[P::n];
};

// Whether a batch should be signed with ExpandedKeys.
constexpr bool worth_expanding(size_t items, size_t keys) { return keys == 1 || items >= 16 * keys; }

// A key whose tree is computed as it is walked, for when it signs once: only the nodes on the path are kept. It serves
// one walk after each expansion, and gives the same bits as an ExpandedKey.
template <class P, class Team, class R, int Stride = 1>
struct UnfoldingKey {
  static constexpr int real_count = P::n + P::n / 2;  // the weights, then the ratios of a node at each level

  Basis<P, R, Stride> polynomials;
  Array<R, Stride> reals;

  PQ_INLINE void expand() const { polynomials.template expand<Team>(reals); }

  PQ_INLINE Basis<P, R, Stride> basis() const { return polynomials; }
  PQ_INLINE void enter(int level, int start) const {
    const auto first = reals.from(start);
    const auto second = first.from(1 << level);
    const auto split = [&](int pair) PQ_INLINE_LAMBDA { return split_weights(first[pair], second[pair]); };
    Team::assign(1 << level, split, first, second, reals.from(P::n + (1 << level)));
  }
  PQ_INLINE R ratio(int level, int /*start*/, int pair) const { return reals[P::n + (1 << level) + pair]; }
  PQ_INLINE Leaf<R> leaf(int index) const { return leaf_of<P>(reals[index]); }
};

}  // namespace pqsign::falcon
