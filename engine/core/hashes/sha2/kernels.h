// SHA-2 of several messages at once, one in each lane of a vector.
#pragma once

#include <cstddef>
#include <cstdint>

namespace pqsign::sha2 {

constexpr size_t widest_vector = 64;
constexpr size_t max_lanes = widest_vector / sizeof(uint32_t);

struct Kernel {
  size_t lanes;

  // `padded` holds a padded message of `blocks` blocks for each lane, one after another. `start` is the initial hash
  // value, as constants.h gives it. `digests` gets eight vectors: word 0 of each lane's digest, then word 1, and so on.
  void (*hash)(const uint64_t* start, const uint8_t* padded, size_t blocks, uint8_t* digests);

  // Adds `blocks` blocks from data[i] to lane i, for every lane. Word w of lane i is word w * lanes + i of `states`.
  void (*absorb)(void* states, const uint8_t* const* data, size_t blocks);
};

struct Kernels {
  Kernel sha256;
  Kernel sha512;  // also for SHA-384
};

extern const Kernels avx2_kernels;
extern const Kernels avx512_kernels;

}  // namespace pqsign::sha2
