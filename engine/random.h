#pragma once

#include "engine/bytes.h"

namespace pqsign {

// Fills `out` from libcrypto's generator for private values. Throws Error if the generator fails.
void fill_random(ByteSpan out);

}  // namespace pqsign
