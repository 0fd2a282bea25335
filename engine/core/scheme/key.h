// A key in the encodings that back ends take. engine/device/key_derivation.h makes the private ones.
#pragma once

#include "engine/core/base/secret.h"
#include "engine/core/scheme/algorithm.h"

namespace pqsign {

struct Key {
  const Algorithm* algorithm = nullptr;
  Bytes public_key;
  SecretBytes private_key;  // empty if only the public half is known
  Bytes derived;            // what the scheme computes once from the public key; leaving it empty costs only time

  // Set where the private key is with a signer elsewhere that frames and hashes each message itself.
  std::optional<uint64_t> whole_message_limit;
};

// Throws KeyError if the key has the wrong size, or is one that its standard forbids.
void check_public_key(const Algorithm& algorithm, ByteView public_key);

// Throws KeyError unless `bytes`, which are the named part of a key, have that size.
void check_key_part(const Algorithm& algorithm, std::string_view part, ByteView bytes, size_t size);

// With `derived` filled in. It checks the sizes alone, and throws KeyError.
Key make_key(const Algorithm& algorithm, ByteView public_key, ByteView private_key = {});

// Throws KeyError unless the public key has the algorithm's size, and the private key too if it is there or `needed`.
enum class PrivateKey { Optional, Needed };
void check_sizes(const Key& key, PrivateKey private_key);

}  // namespace pqsign
