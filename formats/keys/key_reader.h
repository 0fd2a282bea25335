// The one reader of files of keys.
#pragma once

#include "formats/keys/key_member.h"

namespace pqsign {

// What a list of keys is for. One that requires or revokes restricts, and so must lose no member.
enum class ListRole { Grants, Requires, Revokes };

// Every member of a file that decode_text() has decoded, in order: PEM blocks, DER, PKCS#7's certificates, JWKs and
// their Sets, OpenSSH's lines, OpenPGP's keys and key ids, in any mix. They may be joined without line breaks, have
// those written as \n, be wrapped in base64, or be one JSON string.
//
// In a list that grants, other text may stand between the members, and there is at least one member. In one that
// restricts there may only be # comments, which hold no key. Throws Error; no message quotes a key.
KeyMembers read_key_members(Algorithms algorithms, ByteView file, ListRole role = ListRole::Grants);

// The PKCS#8 within an encrypted member, by the first of the passphrases that fits. Throws Error.
SecretBytes decrypt_member(Algorithms algorithms, const KeyMember& member, std::span<const SecretBytes> passphrases);

}  // namespace pqsign
