// The library's hints, in the words of the command line.
#pragma once

#include <string>

#include "engine/core/error.h"

namespace pqsign {

// Empty if there is no hint.
std::string in_words(const Hint& hint);

}  // namespace pqsign
