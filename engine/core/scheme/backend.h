// The one interface between the pipeline and the implementations of the schemes.
#pragma once

#include <memory_resource>
#include <string>

#include "engine/core/hashes/keccak/lane_hasher.h"
#include "engine/core/scheme/batch.h"

namespace pqsign {

struct DeviceInfo {
  std::string name;    // as DeviceOptions::names spells it
  std::string model;   // as its maker does
  std::string notice;  // what the user should hear once, as the device is opened
};

// Every call blocks until its batch is done, and may be made from many threads at once. Signatures lie back to back,
// each filled with zeros to algorithm.signature_size. A failure of the device is a DeviceError, and
// a batch whose arrays do not fit together a RequestError.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  virtual DeviceInfo info() const = 0;

  // The memory that batches should live in. Any memory works; this kind is the fastest to reach.
  virtual std::pmr::memory_resource& host_memory() { return *std::pmr::new_delete_resource(); }

  // For the hashing that the host does on its behalf.
  virtual const keccak::Absorber& absorber() const = 0;

  virtual void generate(const KeyBatch& batch) = 0;

  // `randomness` holds algorithm.randomness_size bytes for each item.
  virtual void sign(const Batch& batch, ByteView randomness, ByteSpan signatures) = 0;

  // Sets each item's verdict to 1 if its signature is valid, else to 0.
  virtual void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) = 0;

  // A verdict of 1 vouches for the bytes in `signatures`. Where a fault cannot be placed, every verdict is 0.
  virtual void sign_and_verify(const Batch& batch, ByteView randomness, ByteSpan signatures, ByteSpan verdicts) {
    sign(batch, randomness, signatures);
    verify(batch, signatures, verdicts);
  }

  // Each array has an element of the algorithm's size for each item.
  virtual void encapsulate(const KemBatch& batch, ByteView randomness, ByteSpan ciphertexts, ByteSpan secrets) = 0;

  // A ciphertext that was not made for its key gives a pseudorandom secret, and nothing shows which did.
  virtual void decapsulate(const KemBatch& batch, ByteView ciphertexts, ByteSpan secrets) = 0;
};

}  // namespace pqsign
