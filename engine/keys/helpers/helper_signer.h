// The signer for a job in which some keys are held by helpers.
#pragma once

#include "engine/keys/signer.h"

namespace pqsign {

// It verifies every signature that a helper gives. The items of the other keys go to `local`.
std::unique_ptr<Signer> helper_signer(Devices& devices, const PrivateKeys& keys, std::unique_ptr<Signer> local);

// Throws RequestError unless the key's helper takes mu, which is the only way to send it `mode`.
void require_mu(const KnownKey& key, std::string_view mode);

}  // namespace pqsign
