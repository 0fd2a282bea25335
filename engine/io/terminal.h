// Asks the user for a secret.
#pragma once

#include <optional>
#include <string>

#include "engine/core/base/secret.h"

namespace pqsign {

bool has_terminal();

enum class Typing { Once, Twice };

// Nothing that is typed once the question shows is echoed. Empty if there is no terminal, if the user gives up, or if
// the two answers differ.
std::optional<SecretBytes> ask_terminal(const std::string& question, Typing typing);

}  // namespace pqsign
