// The hashes that come before the lattice work of a batch, for all its items at once.
#pragma once

#include "engine/core/base/secret.h"
#include "engine/core/hashes/keccak/lane_hasher.h"
#include "engine/core/scheme/batch.h"
#include "engine/schemes/mldsa/parameters.h"

namespace pqsign::mldsa::simd {

// This class is compiled for any CPU, and reaches the lanes through an Absorber.
class BatchSeeds {
 public:
  // For verifying: mu.
  BatchSeeds(const keccak::Absorber& absorber, const Batch& batch);
  // For signing: mu and rho''.
  BatchSeeds(const keccak::Absorber& absorber, const Batch& batch, ByteView randomness);
  BatchSeeds(const BatchSeeds&) = delete;
  BatchSeeds& operator=(const BatchSeeds&) = delete;
  ~BatchSeeds();

  const uint8_t* mu(size_t item) const;
  const uint8_t* rho_2prime(size_t item) const;

 private:
  void hash_messages(const keccak::Absorber& absorber, const Batch& batch, ByteView tr, size_t tr_stride);

  Bytes mu_;
  SecretBytes rho_2prime_;
};

// Writes tr = H(public key) of each key to `out`, `stride` bytes apart.
void hash_public_keys(const keccak::Absorber& absorber, size_t count, ByteView public_keys, size_t key_size,
                      uint8_t* out, size_t stride);

}  // namespace pqsign::mldsa::simd
