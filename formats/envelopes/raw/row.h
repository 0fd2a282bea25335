// The envelope that is none: a file's own bytes are signed, and the bare signature is stored.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign::raw {

extern const Envelope row;

}  // namespace pqsign::raw
