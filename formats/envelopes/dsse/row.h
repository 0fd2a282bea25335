// Bundles: several keys sign an in-toto statement, in a DSSE envelope.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign::dsse {

extern const Envelope row;

}  // namespace pqsign::dsse
