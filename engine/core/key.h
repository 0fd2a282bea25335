// A key in the encodings that back ends take.
#pragma once

#include "engine/core/algorithm.h"
#include "engine/core/secret.h"

namespace pqsign {

struct Key {
  const Algorithm* algorithm = nullptr;
  Bytes public_key;
  SecretBytes private_key;  // empty if only the public half is known
};

// One for each seed, which is much quicker for many than one at a time.
std::vector<Key> keys_from_seeds(const Algorithm& algorithm, ByteView seeds);

// From a seed, a fully encoded private key or both, and perhaps the public key, each of the algorithm's size or empty.
// Whatever can be derived is derived again and compared; a key that disagrees with itself is an Error.
Key complete_key(const Algorithm& algorithm, ByteView seed, ByteView private_key, ByteView public_key = {});

// Throws Error if a public key of the algorithm's size is one that its standard forbids.
void check_public_key(const Algorithm& algorithm, ByteView public_key);

}  // namespace pqsign
