// The encoding of keys (FIPS 205, section 9.1).
#pragma once

#include "engine/core/base/secret.h"
#include "engine/core/scheme/batch.h"

namespace pqsign::slhdsa {

// The pair that follows from one of the batch's seeds, given the root of its top tree.
inline void write_key_pair(const KeyBatch& batch, size_t index, ByteView pk_root) {
  const Algorithm& algorithm = batch.algorithm;
  const ByteView seed = element(batch.seeds, index, algorithm.seed_size);
  const ByteSpan private_key = element(batch.private_keys, index, algorithm.private_key_size);
  std::ranges::copy(pk_root, std::ranges::copy(seed, private_key.begin()).out);
  const ByteView public_key = private_key.last(algorithm.public_key_size);
  declassify(public_key.data(), public_key.size());  // it is published
  std::ranges::copy(public_key, element(batch.public_keys, index, algorithm.public_key_size).begin());
}

}  // namespace pqsign::slhdsa
