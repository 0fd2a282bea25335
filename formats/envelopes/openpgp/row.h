// OpenPGP's signatures of version 6 (RFC 9580), by the post-quantum algorithms of RFC 9980.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign::openpgp {

extern const Envelope row;        // detached
extern const Envelope clear_row;  // around a text

}  // namespace pqsign::openpgp
