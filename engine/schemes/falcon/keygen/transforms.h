// The FFT and the NTT of one polynomial, shared out over a team. Those of fft.h and field.h fill a vector or a warp
// with different polynomials. Key generation has only one at a time, so these go a layer at a time, over neighbouring
// values.
#pragma once

#include "engine/schemes/falcon/field.h"
#include "engine/schemes/falcon/keygen/team.h"

namespace pqsign::falcon::keygen {

// The values of a real polynomial, in the order of fft_root.
template <class P>
struct Spectrum {
  static constexpr int size = P::n / 2;

  alignas(64) double re[size];
  alignas(64) double im[size];

  PQ_INLINE Complex<double> operator[](int j) const { return {re[j], im[j]}; }

  // The value at the negative of root j.
  PQ_INLINE Complex<double> opposite(int j) const { return (*this)[j ^ (size / 2)]; }

  PQ_INLINE void set(int j, Complex<double> value) {
    re[j] = value.re;
    im[j] = value.im;
  }
};

template <class Team, class P>
struct Fft {
  static constexpr int size = Spectrum<P>::size;

  // Transforms coefficient(0) to coefficient(n - 1).
  template <class Coefficient>
  PQ_DEVICE static void forward(Spectrum<P>& values, Coefficient coefficient) {
    Team::each(size, [&](int i) { values.set(place(i), {coefficient(i), coefficient(i + size)}); });
    merge(values);
  }

  // Calls put(i, coefficient) for each i, and spoils the values.
  template <class Put>
  PQ_DEVICE static void inverse(Spectrum<P>& values, Put put) {
    split(values);
    Team::each(size, [&](int i) {
      const Complex<double> pair = values[place(i)].scaled(1.0 / size);
      put(i, pair.re);
      put(i + size, pair.im);
    });
  }

  // Replaces each coefficient c by change(c).
  template <class Change>
  PQ_DEVICE static void change_coefficients(Spectrum<P>& values, Change change) {
    split(values);
    Team::each(size, [&](int i) {
      const Complex<double> pair = values[i].scaled(1.0 / size);
      values.set(i, {change(pair.re), change(pair.im)});
    });
    merge(values);
  }

 private:
  PQ_INLINE static int place(int i) { return reversed<P::log_n - 1>(i); }

  template <int Half = 1>
  PQ_DEVICE static void merge(Spectrum<P>& values) {
    Team::each(size / 2 / Half, Half, [&](int block, int j) {
      const int low = 2 * Half * block + j;
      const Complex<double> even = values[low];
      const Complex<double> odd = values[low + Half] * fft_root(Half, j);
      values.set(low, even + odd);
      values.set(low + Half, even - odd);
    });
    if constexpr (2 * Half < size) merge<2 * Half>(values);
  }

  template <int Half = size / 2>
  PQ_DEVICE static void split(Spectrum<P>& values) {
    Team::each(size / 2 / Half, Half, [&](int block, int j) {
      const int low = 2 * Half * block + j;
      const Complex<double> a = values[low];
      const Complex<double> b = values[low + Half];
      values.set(low, a + b);
      values.set(low + Half, (a - b).times_conjugate(fft_root(Half, j)));
    });
    if constexpr (Half > 1) split<Half / 2>(values);
  }
};

// In place, with the ranges of Field::ntt and Field::inverse_ntt.
template <class Team, class P>
struct Ntt {
  PQ_DEVICE static void forward(int16_t* values) {
    for (int blocks = 1, half = P::n / 2; half > 0; blocks *= 2, half /= 2) layer<false>(values, blocks, half);
  }

  // n times the inverse.
  PQ_DEVICE static void inverse(int16_t* values) {
    for (int blocks = P::n / 2, half = 1; blocks > 0; blocks /= 2, half *= 2) layer<true>(values, blocks, half);
  }

 private:
  template <bool Inverse>
  PQ_DEVICE static void layer(int16_t* values, int blocks, int half) {
    Team::each(blocks, half, [=](int block, int j) {
      int16_t* pair = values + 2 * half * block + j;
      Field<OneShort>::butterfly<Inverse>(pair[0], pair[half], ntt_root<Inverse>(blocks + block));
    });
  }
};

}  // namespace pqsign::falcon::keygen
