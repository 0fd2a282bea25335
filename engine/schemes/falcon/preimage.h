// A short preimage of a point: lines 3 to 8 of Sign (Algorithm 10), with ffSampling (Algorithm 11) as a loop.
//
// Where ffSampling returns z, this leaves t - z in the place of t, so that it needs no memory besides t. The leaves'
// own t - z are the coordinates of (s1, s2) in an orthogonal basis, which gives its norm without computing s1.
#pragma once

#include "engine/schemes/falcon/tree.h"

namespace pqsign::falcon {

// `Key` is an ExpandedKey or an UnfoldingKey. `Sampler` has `sample(centre, leaf)`, which is SamplerZ on the imaginary
// part and then on the real one.
template <class P, class Team, class R, int Stride, class Key, class Sampler>
class Preimage {
  using Fft = Fourier<P, Team>;
  using Poly = Array<Complex<R>, Stride>;
  static constexpr int m = P::n / 2;

 public:
  // `t` has room for n values, and begins with the coefficients of the point c. It then begins with those of s2.
  // Returns a number that is negative if (s1, s2) is short enough.
  PQ_INLINE static R sample(Poly t, Key& key, Sampler& sampler) {
    const auto basis = key.basis();
    const Poly t1 = t.from(m);
    Fft::forward(t);
    const auto target = [&](int j) PQ_INLINE_LAMBDA {
      return std::tuple{t[j].scaled(-1.0 / q) * basis.big_f()[j], t[j].scaled(1.0 / q) * basis.f()[j]};
    };
    Team::assign(m, target, t, t1);

    const auto moved = [&](int j) PQ_INLINE_LAMBDA { return std::tuple{t[j] + t1[j] * basis.l10()[j]}; };
    R norm{};
    PQ_NO_UNROLL
    for (int index = 2 * m - 1; index >= 0; --index) {
      if (index == m - 1) Team::assign(m, moved, t);
      descend(t, key, index + 1);
      const auto leaf = key.leaf(index);
      const Complex<R> centre = t[index];
      const Complex<R> rest = centre - sampler.sample(centre, leaf);
      Team::each(1, [&](int /*only*/) PQ_INLINE_LAMBDA { t[index] = rest; });
      norm += rest.norm() * leaf.weight;
      ascend(t, key, index);
    }

    const auto s2 = [&](int j)
                        PQ_INLINE_LAMBDA { return std::tuple{t1[j] * basis.orthogonal()[j] - t[j] * basis.f()[j]}; };
    Team::assign(m, s2, t);
    Fft::inverse_to_integers(t);
    return norm * (2 * P::sigma * P::sigma) - (P::norm_bound + 0.5);
  }

 private:
  // How many levels of nodes below the root begin, or end, at this leaf. It is the ruler function.
  PQ_INLINE static int nodes_at(int leaf) { return 31 - leading_zeros((leaf | m) & -(leaf | m)); }

  // splitfft on each node that ends here, the largest first.
  PQ_INLINE static void descend(Poly t, Key& key, int end) {
    for (int level = nodes_at(end) - 1; level >= 0; --level) {
      const int half = 1 << level;
      const Poly first = t.from(end - 2 * half);
      const Poly second = first.from(half);
      const auto split = [&](int j) PQ_INLINE_LAMBDA {
        const Complex<R> a = first[j].scaled(0.5);
        const Complex<R> b = second[j].scaled(0.5);
        return std::tuple{a + b, (a - b).times_conjugate(fft_root(half, j))};
      };
      key.enter(level, end - 2 * half);
      Team::assign(half, split, first, second);
    }
  }

  // mergefft on each node that starts here, the smallest first. Above them is a node whose second child is now done,
  // and whose first has its target moved by that child's t - z times L10. The merge takes that move away again.
  PQ_INLINE static void ascend(Poly t, Key& key, int start) {
    const int done = nodes_at(start);
    const Poly here = t.from(start);
    for (int level = 0; level < done; ++level) {
      const Poly second = here.from(1 << level);
      const auto merge = [&](int j) PQ_INLINE_LAMBDA {
        const Complex<R> even = here[j] - second[j].scaled(key.ratio(level, start, j));
        return std::tuple{even + second[j], even - second[j]};
      };
      Team::assign(1 << level, merge, here, second);
    }
    const int half = 1 << done;
    if (half == m) return;
    const Poly first = t.from(start - half);
    const auto move = [&](int j) PQ_INLINE_LAMBDA {
      const Complex<R> odd = here[j] * fft_root(half, j);
      return std::tuple{first[j] + odd.scaled(key.ratio(done, start - half, j)), odd};
    };
    Team::assign(half, move, first, here);
  }
};

template <class P, class Team, class R, int Stride, class Key, class Sampler>
PQ_INLINE R sample_preimage(Array<Complex<R>, Stride> t, Key& key, Sampler& sampler) {
  return Preimage<P, Team, R, Stride, Key, Sampler>::sample(t, key, sampler);
}

}  // namespace pqsign::falcon
