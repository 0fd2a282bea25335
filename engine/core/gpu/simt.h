// What kernels may ask of the GPU. Under nvcc these are CUDA's intrinsics. Elsewhere they are only declared: the tests
// define them with fibers, and so run every kernel, whole, on the CPU.
//
// A kernel is a struct whose members are its arguments. It declares `Shared` (its shared memory), `blocks_per_sm`
// (how many blocks its registers must leave room for) and `operator()(Shared&) const`. Every block has block_threads
// threads, and its shared memory is wiped when it ends.
#pragma once

#include <array>
#include <cassert>
#include <cstdint>
#include <cstring>

#include "engine/core/base/compiler.h"

#ifdef __CUDACC__
#define PQ_DEVICE __device__ __forceinline__
#else
#define PQ_DEVICE inline
#endif

namespace pqsign::gpu {

constexpr int warp_size = 32;
constexpr int block_warps = 4;
constexpr int block_threads = block_warps * warp_size;

// A kernel whose blocks hold a multiprocessor for milliseconds declares `long_running`.
template <class Kernel>
constexpr bool runs_long = requires {
  Kernel::long_running;
};

// Unaligned data is read in whole words, so every device buffer is followed by this many readable bytes.
constexpr size_t buffer_slack = 16;

struct NoSharedMemory {};

struct alignas(16) Quad {
  int32_t values[4];
};

// The operands of mma.m16n8k32 on signed bytes, as one lane holds them (PTX ISA, "Matrix Fragments for mma.m16n8k32").
using MatrixA = std::array<uint32_t, 4>;
using MatrixB = std::array<uint32_t, 2>;
using MatrixSum = std::array<int32_t, 4>;

#ifdef __CUDACC__

constexpr unsigned whole_warp = 0xffffffff;

PQ_DEVICE int thread_index() {
  const unsigned index = threadIdx.x;
  __builtin_assume(index < block_threads);  // spares each division of it the steps for a negative number
  return static_cast<int>(index);
}

PQ_DEVICE uint32_t block_index() { return blockIdx.x; }
PQ_DEVICE void sync_block() { __syncthreads(); }
PQ_DEVICE void sync_warp() { __syncwarp(); }
PQ_DEVICE uint32_t ballot(bool vote) { return __ballot_sync(whole_warp, vote); }
PQ_DEVICE uint32_t shuffle(uint32_t value, int from_lane) { return __shfl_sync(whole_warp, value, from_lane); }
PQ_DEVICE uint32_t atomic_add(uint32_t* counter, uint32_t amount) { return atomicAdd(counter, amount); }
PQ_DEVICE void atomic_add(uint64_t* sum, uint64_t amount) {
  atomicAdd(reinterpret_cast<unsigned long long*>(sum), amount);
}
PQ_DEVICE int count_ones(uint64_t bits) { return __popcll(bits); }
PQ_DEVICE uint32_t funnel_right(uint32_t low, uint32_t high, int shift) { return __funnelshift_r(low, high, shift); }

PQ_DEVICE uint64_t swap_bytes(uint64_t word) {
  return uint64_t{__byte_perm(static_cast<uint32_t>(word), 0, 0x0123)} << 32 |
         __byte_perm(static_cast<uint32_t>(word >> 32), 0, 0x0123);
}

// The same value, hidden from the optimiser, so that what depends on it is not hoisted out of a loop into registers.
PQ_DEVICE int opaque(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

// a b + c modulo 2^32, as one instruction that the optimiser will not take apart.
PQ_DEVICE int32_t multiply_add(int32_t a, int32_t b, int32_t c) {
  asm("mad.lo.s32 %0, %1, %2, %0;" : "+r"(c) : "r"(a), "r"(b));
  return c;
}

// Written in C++, a factor that a loop reuses is widened ahead of it, which doubles its registers. As mad.wide, nvcc
// 13.0 makes the addition apart.
PQ_DEVICE void wide_multiply_add(int64_t& sum, int32_t a, int32_t b) {
  asm("{ .reg .s32 low, high;\n"
      "  mov.b64 {low, high}, %0;\n"
      "  mad.lo.cc.s32 low, %1, %2, low;\n"
      "  madc.hi.s32 high, %1, %2, high;\n"
      "  mov.b64 %0, {low, high}; }"
      : "+l"(sum)
      : "r"(a), "r"(b));
}

// Starts to bring a line of device memory into the second-level cache.
PQ_DEVICE void prefetch_line(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

PQ_DEVICE void matrix_multiply_add(MatrixSum& sum, const MatrixA& a, const MatrixB& b) {
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

template <class T>
PQ_DEVICE T load(const void* aligned) {
  return *static_cast<const T*>(aligned);
}

template <class T>
PQ_DEVICE void store(void* aligned, T value) {
  *static_cast<T*>(aligned) = value;
}

// From shared memory, in one instruction. Written in C++, nvcc 13.0 makes it four in some runs and one in others, and
// two builds of one commit differ.
PQ_DEVICE Quad load_shared_quad(const void* aligned) {
  Quad quad;
  asm volatile("ld.shared.v4.b32 {%0,%1,%2,%3}, [%4];"
               : "=r"(quad.values[0]), "=r"(quad.values[1]), "=r"(quad.values[2]), "=r"(quad.values[3])
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(aligned)))
               : "memory");
  return quad;
}

#else

int thread_index();
uint32_t block_index();
void sync_block();
void sync_warp();
uint32_t ballot(bool vote);
uint32_t shuffle(uint32_t value, int from_lane);
uint32_t atomic_add(uint32_t* counter, uint32_t amount);
void atomic_add(uint64_t* sum, uint64_t amount);
void matrix_multiply_add(MatrixSum& sum, const MatrixA& a, const MatrixB& b);
void require_alignment(const void* address, size_t alignment);

inline void prefetch_line(const void* /*address*/) {}
inline int opaque(int value) { return value; }
inline int32_t multiply_add(int32_t a, int32_t b, int32_t c) { return static_cast<int32_t>(int64_t{a} * b + c); }
inline void wide_multiply_add(int64_t& sum, int32_t a, int32_t b) { sum += int64_t{a} * b; }
inline uint64_t swap_bytes(uint64_t word) { return __builtin_bswap64(word); }
inline int count_ones(uint64_t bits) { return __builtin_popcountll(bits); }

inline uint32_t funnel_right(uint32_t low, uint32_t high, int shift) {
  return static_cast<uint32_t>((uint64_t{high} << 32 | low) >> (shift & 31));
}

template <class T>
T load(const void* aligned) {
  require_alignment(aligned, alignof(T));
  T value;
  std::memcpy(&value, aligned, sizeof value);
  return value;
}

template <class T>
void store(void* aligned, T value) {
  require_alignment(aligned, alignof(T));
  std::memcpy(aligned, &value, sizeof value);
}

inline Quad load_shared_quad(const void* aligned) { return load<Quad>(aligned); }

#endif

PQ_DEVICE int lane_index() { return thread_index() % warp_size; }
PQ_DEVICE int warp_index() { return thread_index() / warp_size; }
PQ_DEVICE uint32_t grid_thread_index() { return block_index() * block_threads + thread_index(); }
PQ_DEVICE uint32_t grid_warp_index() { return block_index() * block_warps + warp_index(); }
PQ_DEVICE bool any_lane(bool vote) { return ballot(vote) != 0; }

// A value that all lanes have. This shows the compiler so, and it then keeps one copy and knows that branches agree.
PQ_DEVICE uint32_t uniform(uint32_t value) { return shuffle(value, 0); }

// The sum of `value` over this lane and those below it.
PQ_DEVICE uint32_t running_sum(uint32_t value) {
  PQ_UNROLL
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const uint32_t below = shuffle(value, (lane_index() - distance) & (warp_size - 1));
    if (lane_index() >= distance) value += below;
  }
  return value;
}

// `Count` 32-bit words from any address.
template <int Count>
PQ_DEVICE std::array<uint32_t, Count> load_unaligned(const uint8_t* bytes) {
  const auto skew = static_cast<int>(reinterpret_cast<uintptr_t>(bytes) % 4);
  std::array<uint32_t, Count + 1> aligned;
  PQ_UNROLL
  for (int i = 0; i <= Count; ++i) aligned[i] = load<uint32_t>(bytes - skew + 4 * i);
  std::array<uint32_t, Count> words;
  PQ_UNROLL
  for (int i = 0; i < Count; ++i) words[i] = funnel_right(aligned[i], aligned[i + 1], 8 * skew);
  return words;
}

PQ_DEVICE uint64_t load_unaligned_word(const uint8_t* bytes) {
  const auto halves = load_unaligned<2>(bytes);
  return uint64_t{halves[1]} << 32 | halves[0];
}

PQ_DEVICE void warp_prefetch(const void* from, int size) {
  constexpr int line = 128;
  PQ_UNROLL
  for (int first = 0; first < size; first += line * warp_size) {
    if (const int at = first + line * lane_index(); at < size) prefetch_line(static_cast<const uint8_t*>(from) + at);
  }
}

// The whole warp copies, so that its accesses are coalesced at any alignment.
PQ_DEVICE void warp_copy(uint8_t* to, const uint8_t* from, int size) {
  for (int i = lane_index(); i < size; i += warp_size) to[i] = from[i];
}

}  // namespace pqsign::gpu
