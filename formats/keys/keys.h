// PKCS#8 and SubjectPublicKeyInfo (RFC 9881, RFC 9935, RFC 8410), in DER. Every failure is an Error that quotes no key.
#pragma once

#include <string>

#include "engine/core/base/secret.h"
#include "engine/core/scheme/algorithm.h"

namespace pqsign {

constexpr int passphrase_rounds = 600'000;
constexpr int most_passphrase_rounds = 10'000'000;

struct PublicKeyView {
  const Algorithm* algorithm;
  ByteView key;
};

// At least one of `seed` and `expanded` is there. Nothing has checked that they agree.
struct PrivateKeyParts {
  const Algorithm* algorithm;
  SecretBytes seed;
  SecretBytes expanded;
  SecretBytes public_key;  // where the file has it too
};

// The result points into `der`.
PublicKeyView decode_public_key(Algorithms algorithms, ByteView der);
Bytes encode_public_key(PublicKeyView key);

// The lower-case hex SHA-256 of the key's encoding.
std::string key_id(PublicKeyView key);
std::string key_id_of_der(ByteView public_key_info);

PrivateKeyParts decode_private_key(Algorithms algorithms, ByteView der);

// `stored` is the seed or, where the algorithm stores none, the private key followed by the public key. With the
// layout SeedOrExpanded, it may be the private key alone.
SecretBytes encode_private_key(const Algorithm& algorithm, ByteView stored);

// A seed with its public key attached, which whoever reads it will check.
SecretBytes encode_key_pair(PublicKeyView key, ByteView seed);

// PBES2 with PBKDF2-HMAC-SHA256 and AES-256-CBC.
SecretBytes encrypt_private_key(ByteView der, ByteView passphrase);

// Opens any encryption that libcrypto has, with the first of the passphrases that fits. One may be empty.
SecretBytes decrypt_private_key(ByteView der, std::span<const SecretBytes> passphrases);

}  // namespace pqsign
