// The options that say whom to trust. They fill in the Trust from which a job builds its policy.
#pragma once

#include "engine/jobs/requests/options.h"
#include "engine/trust/policy.h"

namespace pqsign {

void describe_trust(Options& options, Trust& trust);

// For `verify`, where a certified signer may stand in place of a key; and for `cert verify`.
void describe_certified_signers(Options& options, Trust& trust);
void describe_certificate_trust(Options& options, Trust& trust);

// For `sign`, which checks another's word before it adds its own. These need one of the options that do so.
void describe_earlier_signers(Options& options, Trust& trust, const Words& uses);

// Throws RequestError if no item in this format could meet the requirements.
void check_attainable(const Options& options, const Requirements& requirements, const Envelope& envelope);

}  // namespace pqsign
