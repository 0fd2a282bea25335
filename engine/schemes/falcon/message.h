// How a message reaches the back ends, and what a signature looks like there.
#pragma once

#include "engine/core/hashes/keccak/permutation.h"
#include "engine/schemes/falcon/parameters.h"

namespace pqsign::falcon {

// A message in MessageForm::Hashed is the salt, then the state in which SHAKE256(salt, message) gives its first output.
// Such an item is signed with that salt, and only a signature with that salt is valid for it.
constexpr int state_size = 8 * keccak::state_words;
constexpr int hashed_size = salt_size + state_size;

// HashToPoint (Algorithm 3) keeps the big-endian 16-bit words below this.
constexpr uint32_t word_limit = 65536 / q * q;

// The coefficient of c that a word gives, centred. Adding multiples of q to c only moves the target by a lattice point.
PQ_INLINE int16_t point_coefficient(uint32_t word) {
  return static_cast<int16_t>(static_cast<int32_t>((word + q / 2) % q) - q / 2);
}

}  // namespace pqsign::falcon
