// The FFT of a real polynomial modulo x^n + 1, in place in n/2 complex numbers. roots.h gives the order of its values.
#pragma once

#include "engine/schemes/falcon/roots.h"
#include "engine/schemes/falcon/team.h"

namespace pqsign::falcon {

template <class P, class Team>
struct Fourier {
  static constexpr int log_m = P::log_n - 1;
  static constexpr int m = 1 << log_m;

  // Before the transform, coefficient i is the real part of the number at this place and coefficient i + m its
  // imaginary part; the converse holds too.
  PQ_INLINE static int place(int i) { return reversed<log_m>(i & (m - 1)); }

  template <class R, int Stride>
  PQ_INLINE static R& coefficient(Array<Complex<R>, Stride> a, int i) {
    return i < m ? a[place(i)].re : a[place(i)].im;
  }

  template <class R, int Stride>
  PQ_INLINE static void forward(Array<Complex<R>, Stride> a) {
    pass<false, 0, 3>(a);
    pass<false, 3, 3>(a);
    pass<false, 6, log_m - 6>(a);
  }

  // For a polynomial whose coefficients are integers, which are rounded to be exact.
  template <class R, int Stride>
  PQ_INLINE static void inverse_to_integers(Array<Complex<R>, Stride> a) {
    pass<true, 6, log_m - 6>(a);
    pass<true, 3, 3>(a);
    pass<true, 0, 3>(a);
  }

 private:
  // Layers First to First + Count - 1, on 2^Count values at a time in registers.
  template <bool Inverse, int First, int Count, class R, int Stride>
  PQ_INLINE static void pass(Array<Complex<R>, Stride> a) {
    constexpr int size = 1 << Count;
    Team::each(m / size, [&](int i) PQ_INLINE_LAMBDA {
      const int j = i & ((1 << First) - 1);
      const auto part = a.from((i - j) * size + j);
      Complex<R> v[size];
      PQ_UNROLL
      for (int k = 0; k < size; ++k) v[k] = part[k << First];
      PQ_UNROLL
      for (int step = 0; step < Count; ++step) {
        const int half = Inverse ? size / 2 >> step : 1 << step;
        PQ_UNROLL
        for (int k = 0; k < size; ++k) {
          if ((k & half) != 0) continue;
          const Complex<double> root = fft_root(half << First, ((k & (half - 1)) << First) + j);
          const Complex<R> x = v[k];
          const Complex<R> y = Inverse ? v[k + half] : v[k + half] * root;
          v[k] = x + y;
          v[k + half] = Inverse ? (x - y).times_conjugate(root) : x - y;
        }
      }
      PQ_UNROLL
      for (int k = 0; k < size; ++k) {
        if (Inverse && First == 0) v[k] = {nearest(v[k].re * (1.0 / m)), nearest(v[k].im * (1.0 / m))};
        part[k << First] = v[k];
      }
    });
  }
};

}  // namespace pqsign::falcon
