// Says what a key, a signature, an envelope or a file of signed records holds. It verifies nothing.
#pragma once

#include <string>

#include "engine/io/environment.h"
#include "engine/keys/sources.h"

namespace pqsign {

struct Inspect {
  std::string source;                     // as for a key; a directory stands for its key files
  std::optional<std::string> passphrase;  // where it comes from; without one, an encrypted key stays closed
  bool json = false;                      // a record for each object, and not a field on each line
  Sources public_keys;                    // their files are named beside the key ids that a bundle or a record claims
};

// Returns the description. Throws Error.
std::string run(const Environment& environment, const Inspect& request);

}  // namespace pqsign
