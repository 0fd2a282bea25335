// Which keys signed one text: a bundle's payload, or a checksum list.
#pragma once

#include "cli/job.h"
#include "cli/mode.h"

namespace pqsign {

// The keys that have a valid signature over `header` followed by `body`, in the ring's order. A key_id only says which
// key to try first.
std::vector<const KnownKey*> find_signers(Job& job, const Mode& mode, const Keyring& keys, ByteView header,
                                          ByteView body, std::span<const Claim> claims);

}  // namespace pqsign
