// What a back end works on: flat arrays that describe many items of one algorithm.
#pragma once

#include "engine/core/algorithm.h"
#include "engine/core/bytes.h"

namespace pqsign {

enum class MessageForm : uint32_t {
  Whole,   // the bytes that the scheme hashes; for ML-DSA, the formatted message M'
  Hashed,  // the result of that hash; for ML-DSA, the 64 bytes of mu; for Falcon, see falcon/message.h
};

struct Item {
  uint32_t key;     // an index into the batch's keys
  uint32_t offset;  // of the message, in the batch's messages
  uint32_t size;
  MessageForm form;
};

// A back end expands each key once for the batch, however many items use it, and keeps nothing afterwards.
struct Batch {
  const Algorithm& algorithm;
  std::span<const Item> items;
  ByteView messages;
  ByteView public_keys;   // encoded keys back to back; needed to verify, and to check a signature just made
  ByteView private_keys;  // in the same order; needed to sign

  ByteView message(const Item& item) const { return messages.subspan(item.offset, item.size); }
  ByteView public_key(size_t index) const { return element(public_keys, index, algorithm.public_key_size); }
  ByteView private_key(size_t index) const { return element(private_keys, index, algorithm.private_key_size); }
};

// Encapsulations to public keys, or decapsulations with private keys. The keys have passed the checks of
// engine/core/key.h, and are expanded like those of a Batch.
struct KemBatch {
  const Algorithm& algorithm;
  std::span<const uint32_t> items;  // for each, an index into the keys
  ByteView keys;                    // encoded, back to back
};

// One key pair for each seed.
struct KeyBatch {
  const Algorithm& algorithm;
  ByteView seeds;
  ByteSpan public_keys;
  ByteSpan private_keys;  // may be empty where the seed is what is stored

  size_t size() const { return seeds.size() / algorithm.seed_size; }
};

}  // namespace pqsign
