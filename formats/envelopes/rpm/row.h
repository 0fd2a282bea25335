// OpenPGP's signatures within an RPM package, as rpm 6 keeps them.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign::rpm {

extern const Envelope row;

}  // namespace pqsign::rpm
