// The digest by which a bundle or a seal stands for what it covers.
#pragma once

#include "engine/core/hashes/digest.h"
#include "engine/io/environment.h"

namespace pqsign {

// The one that was asked for, with a warning if it is weaker than a key; or else one as strong as the keys.
const DigestAlgorithm& choose_digest(const DigestAlgorithm* asked, const Keyring& keys, Listener& listener);

}  // namespace pqsign
