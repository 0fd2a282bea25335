// The keys that count for nothing, however they are also trusted.
#pragma once

#include <map>

#include "engine/io/environment.h"
#include "engine/keys/sources.h"
#include "formats/keys/keyring.h"

namespace pqsign {

struct Revocations {
  std::map<std::string, std::string, std::less<>> sources;  // by key id, what revokes the key
  Keyring keys;                                             // those of which more than the id is known
};

// Throws Error for anything that cannot be read.
Revocations load_revocations(const Environment& environment, const Sources& sources);

}  // namespace pqsign
