// The keys that count for nothing, however they are also trusted.
#pragma once

#include <map>
#include <set>

#include "engine/io/environment.h"
#include "engine/keys/sources.h"
#include "formats/keys/keyring.h"
#include "formats/keys/krl.h"

namespace pqsign {

struct Revocations {
  std::map<std::string, std::string, std::less<>> sources;  // by key id, what revokes the key
  Keyring keys;                                             // those of which more than the id is known
  std::map<std::string, Krl> krls;                          // by name; what they revoke is in neither of those
  std::set<std::string, std::less<>> classical_ids;         // no signer's, but perhaps a time-stamping authority's
};

// A KRL serves only a caller who will ask it about each key.
enum class Krls { Refused, Accepted };

// Throws Error for anything that cannot be read.
Revocations load_revocations(const Environment& environment, const Sources& sources, Krls krls = Krls::Refused);

}  // namespace pqsign
