// The words that hashes are computed in: one hash in a thread's integers, or several side by side in vectors. Code
// that is written over either kind runs on the GPU and in the CPU's lanes alike.
#pragma once

#include <cstring>

#include "engine/core/hashes/keccak/permutation.h"

// For a large function with several callers, which would otherwise take seconds to compile.
#ifdef __CUDACC__
#define PQ_OUTLINE __host__ __device__ __noinline__
#define PQ_OUTLINE_ON_CPU PQ_INLINE
#else
#define PQ_OUTLINE __attribute__((noinline))
#define PQ_OUTLINE_ON_CPU PQ_OUTLINE
#endif

namespace pqsign::slhdsa {

// kernels.h has the other kind.
struct SingleWords {
  using U32 = uint32_t;
  using U64 = uint64_t;
  using Keccak = keccak::OneLane;
};

// On a GPU, memcpy() would move one byte at a time.
template <int Count, class Word>
PQ_INLINE void copy_words(const Word* from, Word* to) {
  PQ_UNROLL
  for (int i = 0; i < Count; ++i) to[i] = from[i];
}

// A word is read and written a lane at a time through memory. Scalar is the type of one lane.
template <class Scalar, class Word>
PQ_INLINE void set_lane(Word& word, int lane, Scalar value) {
  std::memcpy(reinterpret_cast<uint8_t*>(&word) + lane * sizeof value, &value, sizeof value);
}

template <class Scalar, class Word>
PQ_INLINE Scalar get_lane(const Word& word, int lane) {
  Scalar value;
  std::memcpy(&value, reinterpret_cast<const uint8_t*>(&word) + lane * sizeof value, sizeof value);
  return value;
}

// In a GPU's memory, every node lies at a multiple of 8 bytes.
template <class Scalar>
PQ_INLINE Scalar load_word(const uint8_t* bytes) {
#ifdef __CUDA_ARCH__
  return *reinterpret_cast<const Scalar*>(bytes);
#else
  Scalar value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
#endif
}

template <class Scalar>
PQ_INLINE void store_word(uint8_t* bytes, Scalar value) {
#ifdef __CUDA_ARCH__
  *reinterpret_cast<Scalar*>(bytes) = value;
#else
  std::memcpy(bytes, &value, sizeof value);
#endif
}

// Turns a 32-bit number in each lane from one byte order to the other.
template <class Word>
PQ_INLINE Word reverse_four_bytes(Word a) {
  return (a & 0xff) << 24 | (a & 0xff00) << 8 | (a >> 8 & 0xff00) | a >> 24;
}

}  // namespace pqsign::slhdsa
