#pragma once

#include "engine/core/scheme/algorithm.h"

namespace pqsign {

// Every algorithm that pqsign has, in the order in which they are listed to the user.
Algorithms builtin_algorithms();

}  // namespace pqsign
