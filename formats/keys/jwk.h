// JSON Web Keys (RFC 7517) of ML-DSA (RFC 9964), and those of Ed25519 (RFC 8037), which are only read. Every failure is
// an Error that quotes no key.
#pragma once

#include "formats/keys/key_member.h"
#include "formats/keys/keyring.h"

namespace pqsign {

// The algorithm's `alg`. Empty if it has none.
std::string_view jose_name(const Algorithm& algorithm);

// Null unless `name` is exactly the `alg` of one.
const Algorithm* algorithm_of_jose_name(Algorithms algorithms, std::string_view name);

bool looks_like_jwk(std::string_view text);

// The text up to the brace that closes its first one, or else all of it.
std::string_view first_json_object(std::string_view text);

// A JWK, or each of a JWK Set. Its line breaks may be written as \n.
KeyMembers read_jwks(Algorithms algorithms, std::string_view object);

// RFC 7638, with SHA-256.
std::string jwk_thumbprint(PublicKeyView key);

// The `kid` of the JWK that the key came in, or else its thumbprint.
std::string jose_key_id(const KnownKey& key);

// On one line, with its LF: a JWK for one key, and a JWK Set for several.
std::string write_public_jwks(const Keyring& ring);

}  // namespace pqsign
