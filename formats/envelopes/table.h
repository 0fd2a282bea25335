// The formats that are built in. The layers above see this table, and no format.
#pragma once

#include "formats/envelopes/envelope.h"

namespace pqsign {

Envelopes builtin_envelopes();

}  // namespace pqsign
