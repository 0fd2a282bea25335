// Records: a message's bare signature goes into its record's own fields, or into an entry of a list.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign::record {

extern const Envelope row;

}  // namespace pqsign::record
