// A file that names revoked keys.
#pragma once

#include "formats/keys/pem.h"

namespace pqsign {

struct RevocationList {
  std::vector<KeyObject> objects;
  std::vector<std::string> key_ids;  // in lower case
};

// Any key file; or keys, certificates, key ids and # comments, mixed. Unlike a key file, it may hold no other text: an
// id with a typing mistake must not leave its key trusted. Throws Error.
RevocationList parse_revocation_list(Algorithms algorithms, SecretBytes file);

}  // namespace pqsign
