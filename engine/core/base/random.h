#pragma once

#include "engine/core/base/bytes.h"

namespace pqsign {

// Fills `out` with bytes fit for keys. Throws Error if their source fails.
void fill_random(ByteSpan out);

}  // namespace pqsign
