// The members that a file of keys holds in binary: keys and certificates in DER, and the containers of those.
#pragma once

#include "formats/keys/key_member.h"

namespace pqsign {

// Also true of the containers that are only named: PKCS#12 and OpenSSH's KRL. It is never true of text.
bool begins_with_binary_member(ByteView bytes);

// Takes what begins_with_binary_member() found. Throws Error.
KeyMembers take_binary_members(ByteView& bytes);

// The certificates of a .p7b file. Throws Error.
KeyMembers read_pkcs7_members(ByteView der);

// For an X.509 CRL, which names certificates and no keys.
KeyMember revocation_list_member();

}  // namespace pqsign
