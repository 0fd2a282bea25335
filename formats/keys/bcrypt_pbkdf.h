// The key derivation of OpenSSH's encrypted keys, which libcrypto lacks: PBKDF2 with a variant of bcrypt for its hash.
#pragma once

#include "engine/core/base/secret.h"

namespace pqsign {

// As in every bcrypt, the addresses that it reads depend on the passphrase. There is at least one round.
SecretBytes bcrypt_pbkdf(ByteView passphrase, ByteView salt, uint32_t rounds, size_t size);

}  // namespace pqsign
