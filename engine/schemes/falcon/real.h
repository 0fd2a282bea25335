// Floating-point arithmetic on secrets. A type R is double, or a vector of doubles.
//
// Only addition and multiplication are used, each rounded to nearest and never fused. So every back end computes the
// same bits, in a time that does not depend on them; division and square root promise that on no GPU.
#pragma once

#include <cstdint>
#include <type_traits>

#include "engine/core/base/compiler.h"

#ifdef __FAST_MATH__
#error "-ffast-math would break Falcon's rounding"
#endif

namespace pqsign::falcon {

template <class R>
constexpr int lanes_of = sizeof(R) / 8;

template <class R>
struct BitsOf {
  typedef uint64_t Type __attribute__((vector_size(sizeof(R))));  // NOLINT(modernize-use-using): g++ needs a typedef
};
template <>
struct BitsOf<double> {
  using Type = uint64_t;
};

template <class R>
PQ_INLINE auto to_bits(R x) {
  return __builtin_bit_cast(typename BitsOf<R>::Type, x);
}

template <class R>
PQ_INLINE R from_bits(typename BitsOf<R>::Type bits) {
  return __builtin_bit_cast(R, bits);
}

// x + integer_shift is rounded to an integer, whose low bits end the sum's own. In: |x| < 2^51.
constexpr double integer_shift = 0x1.8p52;

// The nearest integer. In: |x| < 2^51.
template <class R>
PQ_INLINE R nearest(R x) {
  return (x + integer_shift) - integer_shift;
}

// 1 / x by Newton's method, to within 2 units in the last place. In: 2^-1000 < x < 2^1000.
template <class R>
PQ_INLINE R reciprocal(R x) {
  R y = from_bits<R>(0x7fde623800000000U - to_bits(x));  // negates the exponent; within 5.1%
  PQ_UNROLL
  for (int step = 0; step < 4; ++step) y += y * (1.0 - x * y);
  return y;
}

// The same for the square root, through its reciprocal.
template <class R>
PQ_INLINE R square_root(R x) {
  R y = from_bits<R>(0x5fe6eb5000000000U - (to_bits(x) >> 1));  // within 3.5%
  PQ_UNROLL
  for (int step = 0; step < 3; ++step) y += y * (0.5 - (0.5 * x) * (y * y));
  const R root = x * y;
  return root + (0.5 * y) * (x - root * root);
}

// A product that stays rounded. Where it can, g++ 12 fuses the two halves of a complex product into one instruction,
// whatever -ffp-contract says.
template <class A, class B>
PQ_INLINE auto unfused(A a, B b) {
  auto rounded = a * b;
#if defined(__FP_FAST_FMA) && defined(__x86_64__) && !defined(__CUDA_ARCH__)
  if constexpr (std::is_same_v<decltype(rounded), double>) asm("" : "+v"(rounded));
#elif defined(__aarch64__) && !defined(__CUDA_ARCH__)
  asm("" : "+w"(rounded));
#endif
  return rounded;
}

// Its operators also take a Complex<double> or a double on the right, which then serves every lane.
template <class R>
struct alignas(lanes_of<R> == 1 ? 16 : sizeof(R)) Complex {
  R re;
  R im;

  PQ_INLINE Complex operator+(const Complex& b) const { return {re + b.re, im + b.im}; }
  PQ_INLINE Complex operator-(const Complex& b) const { return {re - b.re, im - b.im}; }
  PQ_INLINE Complex conjugate() const { return {re, -im}; }
  PQ_INLINE R norm() const { return re * re + im * im; }

  template <class S>
  PQ_INLINE Complex operator*(const Complex<S>& b) const {
    return {unfused(re, b.re) - unfused(im, b.im), unfused(re, b.im) + unfused(im, b.re)};
  }

  template <class S>
  PQ_INLINE Complex times_conjugate(const Complex<S>& b) const {
    return {unfused(re, b.re) + unfused(im, b.im), unfused(im, b.re) - unfused(re, b.im)};
  }

  template <class S>
  PQ_INLINE Complex scaled(S factor) const {
    return {re * factor, im * factor};
  }
};

}  // namespace pqsign::falcon
