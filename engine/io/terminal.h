// Asks the user for a secret.
#pragma once

#include <optional>
#include <string>

#include "engine/core/base/secret.h"
#include "engine/io/cancellation.h"

namespace pqsign {

// The line that is typed, which is not echoed. Empty if the process has no terminal. A signal acts as at any other
// time, and finds the terminal as it was. The processes of a pipeline ask in turn. One thread at a time may call this.
// Throws Error.
std::optional<SecretBytes> ask_terminal(const std::string& question, const Cancellation* cancellation = nullptr);

}  // namespace pqsign
