// What a back end works on: flat arrays that describe many items of one algorithm.
#pragma once

#include "engine/core/base/bytes.h"
#include "engine/core/scheme/algorithm.h"

namespace pqsign {

class KeyCache;
class Memo;

enum class MessageForm : uint32_t {
  Whole,   // the framed message, such as ML-DSA's M'
  Hashed,  // the value that the row's MessageRules make of it, such as ML-DSA's mu
};

struct Item {
  uint32_t key;     // an index into the batch's keys
  uint32_t offset;  // of the message, in the batch's messages
  uint32_t size;
  MessageForm form;
};

// A back end expands each key at most once for the batch, however many items use it, and keeps no secret afterwards.
struct Batch {
  const Algorithm& algorithm;
  std::span<const Item> items;
  ByteView messages;
  ByteView public_keys;           // encoded keys back to back; needed to verify, and to check a signature just made
  ByteView private_keys;          // in the same order; needed to sign
  unsigned threads = 1;           // for CPU kernels: how many cores are idle enough to work on this batch
  Memo* memo = nullptr;           // if null, a back end gives the kernels its own
  KeyCache* key_cache = nullptr;  // the same, for CPU kernels, where the keys are few

  size_t public_key_count() const { return public_keys.size() / algorithm.public_key_size; }
  size_t private_key_count() const { return private_keys.size() / algorithm.private_key_size; }
  ByteView message(const Item& item) const { return messages.subspan(item.offset, item.size); }
  ByteView public_key(size_t index) const { return element(public_keys, index, algorithm.public_key_size); }
  ByteView private_key(size_t index) const { return element(private_keys, index, algorithm.private_key_size); }
};

// Encapsulations to public keys, or decapsulations with private keys. The keys have passed the checks of
// engine/core/scheme/key.h, and are expanded like those of a Batch.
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
  unsigned threads = 1;   // these two as in a Batch
  Memo* memo = nullptr;

  size_t size() const { return seeds.size() / algorithm.seed_size; }
};

// What a back end checks before its kernels see a batch: that the algorithm has the operation, that each item lies
// within the batch's arrays, and that the other arrays have an element for each item. They throw RequestError.
void check_generating(const KeyBatch& batch);
void check_signing(const Batch& batch, ByteView randomness, ByteView signatures);
void check_verifying(const Batch& batch, ByteView signatures, ByteView verdicts);
void check_encapsulating(const KemBatch& batch, ByteView randomness, ByteView ciphertexts, ByteView secrets);
void check_decapsulating(const KemBatch& batch, ByteView ciphertexts, ByteView secrets);

}  // namespace pqsign
