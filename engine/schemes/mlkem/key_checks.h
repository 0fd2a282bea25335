// What an ML-KEM key of the right length must pass before a back end gets it. The caller wipes the stack.
#pragma once

#include "engine/core/base/bytes.h"
#include "engine/core/scheme/algorithm.h"

namespace pqsign::mlkem {

// FIPS 203, section 7.2: whether every coefficient is below q.
bool is_valid_public_key(const Algorithm& algorithm, ByteView public_key);

// Takes the public key out of a fully encoded private key. False if either part fails the check above, if the stored
// hash is wrong (section 7.3), or if s and t - A s are not the small noise that key generation makes.
bool derive_public_key(const Algorithm& algorithm, ByteView private_key, ByteSpan public_key);

}  // namespace pqsign::mlkem
