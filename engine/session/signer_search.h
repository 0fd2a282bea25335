// Which keys signed one text that is too long to copy, such as a bundle's payload.
#pragma once

#include "engine/session/session.h"

namespace pqsign {

struct ValidClaim {
  uint32_t claim;  // its index
  const KnownKey* key;
};

// The claims on `opened.text` that are valid under one of the policy's keys, trusted or revoked.
std::vector<ValidClaim> search_signers(Session& session, const Opened& opened);

}  // namespace pqsign
