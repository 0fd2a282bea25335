// The algorithm that a key's OID names.
#pragma once

#include <openssl/asn1.h>

#include "engine/core/algorithm.h"

namespace pqsign {

// Throws an Error that names any other algorithm.
const Algorithm& algorithm_of(Algorithms algorithms, const ASN1_OBJECT* oid);

}  // namespace pqsign
