// Names the files that are given in place of keys by mistake.
#pragma once

#include "engine/core/base/error.h"
#include "engine/core/scheme/algorithm.h"

namespace pqsign {

// For a file in which no key was found. It quotes nothing.
KeyError not_a_key(Algorithms algorithms, std::string_view file);

}  // namespace pqsign
