// The known-answer test that most signature schemes' rows use.
#pragma once

#include "engine/core/scheme/backend.h"

namespace pqsign {

struct KnownAnswer {
  // The first 8 bytes, little-endian, of SHAKE256 of a signature as a back end gives it. The seed, the message of 32
  // bytes and the kernels' randomness are all 00 01 02 and so on, and there is no context.
  uint64_t digest;

  size_t copies = keccak::max_lanes;  // of the item in one batch, so that every lane is tested
  bool also_with_two_keys = false;    // where a batch with many keys is signed by other code
};

// Generates the key, signs, and verifies good and changed signatures.
bool signs_known_answer(Backend& backend, const Algorithm& algorithm, const KnownAnswer& answer);

}  // namespace pqsign
