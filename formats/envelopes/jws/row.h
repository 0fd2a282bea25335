// JWS (RFC 9964): each line is the payload of a compact token.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign::jws {

extern const Envelope row;

}  // namespace pqsign::jws
