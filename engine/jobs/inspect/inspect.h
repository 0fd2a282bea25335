// Says what a key, or a file in any format, holds. It verifies nothing.
#pragma once

#include "engine/session/session.h"

namespace pqsign {

struct Inspect {
  std::string source;                     // as for a key; a directory stands for its key files
  std::optional<std::string> passphrase;  // where it comes from; without one, an encrypted key stays closed
  Sources public_keys;                    // their files are named beside the key ids that a bundle or a record claims
};

// Gives `take` a JSON object for each thing that is there. Throws Error.
void run(Session& session, const Inspect& request, const std::function<void(std::string_view object)>& take);

}  // namespace pqsign
