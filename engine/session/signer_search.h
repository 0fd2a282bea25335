// Which keys signed one text that is too long to copy, such as a bundle's payload.
#pragma once

#include "engine/session/session.h"

namespace pqsign {

// Those of the policy's keys, trusted or revoked, that have a valid signature among the claims on `opened.text`.
KeyList search_signers(Session& session, const Opened& opened);

}  // namespace pqsign
