// Keys and certificates in PEM.
#pragma once

#include "formats/keys/key_member.h"
#include "formats/keys/pem_blocks.h"

namespace pqsign {

// Throws Error if the block is damaged. One with a strange label is an unusable member.
KeyMembers read_pem_members(Algorithms algorithms, const PemBlock& block);

// Of any kind but an id.
void append_pem(SecretBytes& out, KeyKind kind, ByteView der);

}  // namespace pqsign
