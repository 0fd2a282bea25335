// The unit of work of the fast forms: what one lane of a vector, or one thread of a GPU, is asked to compute.
#pragma once

#include "engine/schemes/slhdsa/address.h"

namespace pqsign::slhdsa {

// A key as the hash functions take it. It holds no secret itself.
struct HashKey {
  const uint8_t* sk_seed;  // null for verifying
  uint8_t pk_seed[max_n];
  uint8_t pk_root[max_n];
  // The states after the block that holds PK.seed, with each word of SHA-512's as its upper half and then its lower.
  uint32_t sha256_state[8];
  uint32_t sha512_state[16];
};

// Each writes to `out`, and what it writes is public.
enum class Operation : uint32_t {
  WotsPublicKey,  // Algorithm 6, for the key pair of `address`
  ForsNode,       // Algorithm 15, for the height and index of `address`
  Chain,          // `count` steps of Algorithm 5 from `in` or, if that is null, from the secret value of `address`
  Compress,       // H or T of the `count` nodes at `in`
  Climb,          // from the node at `in`, whose address is given, up a `path` of `count` nodes
  Copy,           // the node at `in`
  Compare,        // one byte: 1 if the nodes at `in` and `path` are equal, else 0
};

// Those that come before Copy.
constexpr size_t hashing_operations = 5;
constexpr bool hashes(Operation operation) { return operation < Operation::Copy; }

// Tasks that run side by side may differ in everything but the height of a ForsNode, whether `in` is null, and the
// `count` of a Compress or a Climb.
struct Task {
  const HashKey* key;
  Address address;
  uint32_t count;
  const uint8_t* in;
  const uint8_t* path;
  uint8_t* out;
};

// The tallest ForsNode.
constexpr uint32_t max_subtree_height = max_a / 2;

}  // namespace pqsign::slhdsa
