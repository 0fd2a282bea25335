// The algorithm that a key's OID names.
#pragma once

#include <openssl/asn1.h>

#include <string>

#include "engine/core/base/owned.h"
#include "formats/keys/key_member.h"

namespace pqsign {

using OwnedOid = Owned<ASN1_OBJECT, ASN1_OBJECT_free>;

// For our own constants, which are well formed.
OwnedOid oid_from_dotted(const std::string& dotted);

std::string dotted_oid(const ASN1_OBJECT* oid);

// libcrypto's name for it, if it has one, and else the dotted form.
std::string oid_name(const ASN1_OBJECT* oid);

// Throws an Error that names any other algorithm.
const Algorithm& algorithm_of(Algorithms algorithms, const ASN1_OBJECT* oid);

// Why a SubjectPublicKeyInfo or a PKCS#8 key cannot be used, if it is well formed and of any other algorithm.
std::optional<Unusable> unusable_algorithm(Algorithms algorithms, ByteView der);

}  // namespace pqsign
