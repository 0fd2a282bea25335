#pragma once

#include "engine/core/scheme/backend.h"

namespace pqsign {

// A known-answer test of every operation of the algorithm. The self-check of each signature cannot replace
// it: a weak mask makes signatures that verify and that give the key away. Throws DeviceError.
void self_test(Backend& backend, const Algorithm& algorithm);

}  // namespace pqsign
