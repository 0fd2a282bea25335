// Annotations for code that is compiled both for the host and for the GPU.
#pragma once

#include <utility>

#ifdef __CUDACC__
#define PQ_INLINE __host__ __device__ __forceinline__
#else
#define PQ_INLINE __attribute__((always_inline)) inline
#endif

#define PQ_INLINE_LAMBDA __attribute__((always_inline))

// Loops over arrays that must stay in registers are unrolled; loops around large bodies are kept rolled.
#if defined(__CUDA_ARCH__)
#define PQ_UNROLL _Pragma("unroll")
#define PQ_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__) || defined(PQSIGN_ROLLED)  // for checks whose time goes to compiling
#define PQ_UNROLL
#define PQ_NO_UNROLL
#else
#define PQ_UNROLL _Pragma("GCC unroll 64")
#define PQ_NO_UNROLL
#endif

namespace pqsign {

template <class T>
PQ_INLINE constexpr T divide_up(T count, T unit) {
  return (count + unit - 1) / unit;
}

}  // namespace pqsign
