// The checks on Falcon's keys and signatures that need no back end.
#pragma once

#include "engine/core/base/bytes.h"
#include "engine/core/scheme/algorithm.h"

namespace pqsign::falcon {

// Derives the public key of an encoded private key. False unless key generation could have made it: its header and
// ranges are right, f G - g F = q for a G within range, and the basis is short enough for the sampler.
bool derive_public_key(const Algorithm& algorithm, ByteView private_key, ByteSpan public_key);

// These take a key of the algorithm's size, and a signature of any.
bool is_public_key(const Algorithm& algorithm, ByteView key);
bool is_signature(const Algorithm& algorithm, ByteView signature);

// Whether the header, the length and the last byte are those of a compressed or a padded signature. If so, filling it
// with zeros to algorithm.signature_size loses nothing, and a back end checks the rest.
bool could_be_signature(const Algorithm& algorithm, ByteView signature);

}  // namespace pqsign::falcon
