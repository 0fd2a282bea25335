// OpenSSH's private keys (its PROTOCOL.key), as the bytes within their PEM block. Every failure is an Error that quotes
// no key.
#pragma once

#include "formats/keys/key_member.h"

namespace pqsign {

inline constexpr std::string_view openssh_private_label = "OPENSSH PRIVATE KEY";
constexpr uint32_t most_bcrypt_rounds = 2048;

bool is_openssh_private_key(ByteView block);

// An encrypted member keeps the whole block in place of DER.
KeyMember read_openssh_private_key(Algorithms algorithms, ByteView block);

// The same block without its encryption, by the first of the passphrases that fits.
SecretBytes decrypt_openssh_key(ByteView block, std::span<const SecretBytes> passphrases);

}  // namespace pqsign
