// Operations on secret integers that the schemes share, for the host and the GPU.
#pragma once

#include <cstdint>
#include <type_traits>

#include "engine/core/base/compiler.h"

namespace pqsign {

// All ones if a < b, else zero. In: a - b does not overflow.
template <class A, class B>
PQ_INLINE constexpr auto less_mask(A a, B b) {
#ifndef __CUDA_ARCH__
  if constexpr (std::is_integral_v<decltype(a - b)>) {
    // A compiler that knows a value to be a mask may turn its use into a branch, as clang does. Hiding the shift
    // rather than the result still lets loops be vectorised.
    int sign_bit = 31;
    asm("" : "+r"(sign_bit));
    return (a - b) >> sign_bit;
  }
#endif
  return (a - b) >> 31;
}

PQ_INLINE int32_t multiply_high(int32_t a, int32_t b) {
#ifdef __CUDA_ARCH__
  return __mulhi(a, b);
#else
  return static_cast<int32_t>((int64_t{a} * b) >> 32);
#endif
}

}  // namespace pqsign
