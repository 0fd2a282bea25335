// SLH-DSA as FIPS 205 writes it, one hash at a time: the portable form, and the oracle for the others.
#pragma once

#include "engine/core/base/bytes.h"
#include "engine/schemes/slhdsa/hashed_message.h"

namespace pqsign::slhdsa::reference {

// Algorithm 18. `seed` is SK.seed, SK.prf and PK.seed.
void compute_root(const Parameters& p, ByteView seed, ByteSpan pk_root);

// Algorithms 19 and 20, from where the message has been hashed.
void sign(const Parameters& p, ByteView private_key, const HashedMessage& message, ByteSpan signature);
bool verify(const Parameters& p, ByteView public_key, const HashedMessage& message, ByteView signature);

}  // namespace pqsign::slhdsa::reference
