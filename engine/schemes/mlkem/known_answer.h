#pragma once

#include "engine/core/backend.h"

namespace pqsign::mlkem {

// Tries key generation, encapsulation, decapsulation and implicit rejection, in every Keccak lane.
bool gives_known_answers(Backend& backend, const Algorithm& algorithm);

}  // namespace pqsign::mlkem
