#pragma once

#include "formats/envelopes/key_format.h"

namespace pqsign::openpgp {

extern const KeyFormat key_format;

}  // namespace pqsign::openpgp
