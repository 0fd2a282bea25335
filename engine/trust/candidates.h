// The keys under which a signature is worth trying. A wrong choice here could only refuse a signature, or waste time.
#pragma once

#include "engine/trust/policy.h"

namespace pqsign {

// Sets `keys` to those that could have made the signature, or says why there is none. Revoked keys come last, so that
// their signatures can be told from forgeries.
std::optional<Failure> find_candidates(const Policy& policy, const Claim& claim, const Framing& framing, KeyList& keys);

// The trusted key that the claim hints at, if that could have made it.
const KnownKey* hinted_key(const Policy& policy, const Claim& claim);

// Why a key of this algorithm cannot have made the signature, if it cannot.
std::optional<Failure> misfit(const Catalogue& catalogue, const Claim& claim, const Algorithm& algorithm);

// A revoked key need not have the job's mode.
bool has_framing(const Algorithm& algorithm, const Framing& framing);

}  // namespace pqsign
