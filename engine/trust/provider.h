// Teaches libcrypto to verify with pqsign's schemes, so that it can validate paths whose keys it does not know.
#pragma once

#include <openssl/types.h>

#include "engine/core/scheme/algorithm.h"

namespace pqsign {

// A private context with libcrypto's default provider, and with one of ours for each of the algorithms that it lacks.
// Ours can only decode a public key and verify, on the CPU. The context is made by the first call, and lasts as long as
// the process; so do the names that it gives to the algorithms' OIDs, which libcrypto keeps for all contexts.
OSSL_LIB_CTX* validating_context(Algorithms algorithms);

}  // namespace pqsign
