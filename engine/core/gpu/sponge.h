// Keccak with one state in the registers of each thread.
#pragma once

#include "engine/core/gpu/simt.h"
#include "engine/core/hashes/keccak/permutation.h"

namespace pqsign::gpu {

constexpr int shake128_words = keccak::shake128_rate / 8;
constexpr int shake256_words = keccak::shake256_rate / 8;

PQ_INLINE uint32_t xor_of_three(uint32_t a, uint32_t b, uint32_t c) {
#ifdef __CUDA_ARCH__
  uint32_t result;
  asm("lop3.b32 %0, %1, %2, %3, 0x96;" : "=r"(result) : "r"(a), "r"(b), "r"(c));
  return result;
#else
  return a ^ b ^ c;
#endif
}

// Left to itself, the compiler shares the part of theta that five words have in common. That saves operations but
// costs instructions, as one instruction can take three inputs.
struct ThreadLane : keccak::OneLane {
  PQ_INLINE static Word xor3(Word a, Word b, Word c) {
    const auto half = [&](int shift) { return xor_of_three(a >> shift, b >> shift, c >> shift); };
    return uint64_t{half(32)} << 32 | half(0);
  }
};

// Every index into `words` must be a constant once loops are unrolled, or the state would leave the registers.
struct Sponge {
  uint64_t words[keccak::state_words] = {};

  PQ_DEVICE void permute() { keccak::permute<ThreadLane>(words); }

  template <int At, int Count>
  PQ_DEVICE void put(const void* aligned) {
    PQ_UNROLL
    for (int w = 0; w < Count; ++w) words[At + w] = load<uint64_t>(static_cast<const uint64_t*>(aligned) + w);
  }

  template <int Count>
  PQ_DEVICE void get(void* aligned) const {
    PQ_UNROLL
    for (int w = 0; w < Count; ++w) store(static_cast<uint64_t*>(aligned) + w, words[w]);
  }

  // Ends an input that fills less than a block: the first `At` words, then `TailSize` bytes of `tail`.
  template <int RateWords, int At, int TailSize = 0, uint8_t Suffix = keccak::shake_suffix>
  PQ_DEVICE void pad(uint64_t tail = 0) {
    words[At] = tail | uint64_t{Suffix} << 8 * TailSize;
    PQ_UNROLL
    for (int w = At + 1; w < keccak::state_words; ++w) words[w] = 0;
    words[RateWords - 1] |= uint64_t{keccak::final_pad_bit} << 56;
  }

  // SHAKE256 of `size` bytes, of which `word_at(offset)` returns the eight from each multiple of 8. The state then
  // begins with the output. With SHA-3's suffix, this is SHA3-256.
  template <uint8_t Suffix = keccak::shake_suffix, class WordAt>
  PQ_DEVICE void shake256(uint32_t size, WordAt word_at) {
    PQ_NO_UNROLL
    for (uint32_t start = 0; start <= size; start += keccak::shake256_rate) {
      uint64_t block[shake256_words];
      PQ_UNROLL
      for (int w = 0; w < shake256_words; ++w) block[w] = start + 8 * w < size ? word_at(start + 8 * w) : 0;
      if (size - start < keccak::shake256_rate) pad_block<Suffix>(block, size - start);
      PQ_UNROLL
      for (int w = 0; w < shake256_words; ++w) words[w] ^= block[w];
      permute();
    }
  }

 private:
  template <uint8_t Suffix>
  PQ_DEVICE static void pad_block(uint64_t* block, uint32_t size) {
    const uint64_t dropped = ~uint64_t{0} << size % 8 * 8;
    const uint64_t suffix = uint64_t{Suffix} << size % 8 * 8;
    PQ_UNROLL
    for (uint32_t w = 0; w < shake256_words; ++w) {
      const uint64_t last = w == size / 8 ? ~uint64_t{0} : 0;
      block[w] = (block[w] & ~(dropped & last)) | (suffix & last);
    }
    block[shake256_words - 1] |= uint64_t{keccak::final_pad_bit} << 56;
  }
};

}  // namespace pqsign::gpu
