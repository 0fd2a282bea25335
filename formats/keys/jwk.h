// ML-DSA keys as JSON Web Keys (RFC 7517, RFC 9964). Every failure is an Error that quotes no key.
#pragma once

#include "formats/keys/keys.h"
#include "formats/keys/pem.h"

namespace pqsign {

// The algorithm's `alg`. Empty if it has none.
std::string_view jose_name(const Algorithm& algorithm);

// Null unless `name` is exactly the `alg` of one.
const Algorithm* algorithm_of_jose_name(Algorithms algorithms, std::string_view name);

bool looks_like_jwk(std::string_view text);

// A JWK, or a JWK Set, in which keys of other types and algorithms are passed over. There is at least one.
std::vector<KeyObject> read_jwks(Algorithms algorithms, std::string_view text);

// RFC 7638, with SHA-256.
std::string jwk_thumbprint(PublicKeyView key);

// On one line, with its LF: a JWK for one key, and a JWK Set for several.
std::string write_public_jwks(std::span<const PublicKeyView> keys);

}  // namespace pqsign
