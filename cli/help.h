#pragma once

#include "cli/command.h"

namespace pqsign {

// The usual tasks, and then a line for each option, in 80 columns. The manual has the rules between options.
std::string help_text(const Invocation& invocation, const std::string& path);

}  // namespace pqsign
