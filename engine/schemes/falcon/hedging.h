// Falcon's salts and sampler keys, made so that a random source that repeats itself cannot give the key away.
//
// Two different signatures of one message with one salt differ by a short vector of the secret lattice. So the
// sampler's key is a function of what fixes the salt and the message, and of nothing else: a salt that repeats brings
// the same signature with it. With K = SHAKE256(0, the private key's start), and r for 40 fresh bytes:
//
//   a whole message:   salt, sampler's key = SHAKE256(1, K, r, message)
//   a hashed message:  salt = SHAKE256(2, K, r), before it is read;  sampler's key = SHAKE256(3, K, salt, its hash)
#pragma once

#include "engine/core/hashes/keccak/lane_hasher.h"
#include "engine/core/scheme/batch.h"
#include "engine/core/scheme/key.h"

namespace pqsign::falcon {

// See Algorithm::shape_randomness.
void hedge(const keccak::Absorber& absorber, const Batch& batch, bool deterministic, ByteSpan randomness);

// See MessageRules::begin_signing.
void hedge_salt(const Key& key, ByteView randomness, ByteSpan value);

}  // namespace pqsign::falcon
