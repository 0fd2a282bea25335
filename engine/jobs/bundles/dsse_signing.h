// The envelope of bundles: several keys sign one payload, in DSSE's encoding of it.
#pragma once

#include "engine/keys/policy.h"
#include "engine/keys/signer.h"
#include "formats/envelopes/bundle.h"

namespace pqsign {

// The digest that a payload holds of what it stands for: `asked` if that is given, or else one as strong as the keys.
const DigestAlgorithm& choose_digest(const DigestAlgorithm* asked, const Keyring& keys, Listener& listener);

// Adds a signature by each key, in place of any that claims to be that key's. Throws Error.
void sign_envelope(DsseEnvelope& envelope, const SigningKeys& keys, const Framing& framing);

// The keys that have a valid signature on it.
Signers signers_of(const DsseEnvelope& envelope, Devices& devices, const Policy& policy, const Framing& framing);

}  // namespace pqsign
