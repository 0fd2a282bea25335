// The one parser of the command line. A word that begins with a dash is an option or an error, unless it is "-" or
// follows "--".
#pragma once

#include "engine/jobs/requests/options.h"

namespace pqsign {

enum class Operands { AreItsOwn, BeginACommand };

// Gives each option its values. Returns the words from the first operand on, if that begins a command. Throws
// RequestError.
Words parse_arguments(const Words& arguments, Options& options, Operands operands);

}  // namespace pqsign
