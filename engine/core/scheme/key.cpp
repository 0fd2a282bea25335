#include "engine/core/scheme/key.h"

#include <string>

#include "engine/core/base/error.h"

namespace pqsign {

void check_key_part(const Algorithm& algorithm, std::string_view part, ByteView bytes, size_t size) {
  if (bytes.size() == size) return;
  throw KeyError("the " + std::string(algorithm.name) + " " + std::string(part) + " has " +
                 std::to_string(bytes.size()) + " bytes, not " + std::to_string(size));
}

void check_public_key(const Algorithm& algorithm, ByteView public_key) {
  check_key_part(algorithm, "public key", public_key, algorithm.public_key_size);
  if (algorithm.keys.is_public_key == nullptr || algorithm.keys.is_public_key(algorithm, public_key)) return;
  throw KeyError("the public key has " + std::string(algorithm.keys.public_key_fault),
                 "the key is damaged; copy it again");
}

Key make_key(const Algorithm& algorithm, ByteView public_key, ByteView private_key) {
  Key key{&algorithm, {public_key.begin(), public_key.end()}, {private_key.begin(), private_key.end()}};
  check_sizes(key, PrivateKey::Optional);
  if (algorithm.keys.derive != nullptr) key.derived = algorithm.keys.derive(public_key);
  return key;
}

void check_sizes(const Key& key, PrivateKey private_key) {
  if (key.algorithm == nullptr) throw KeyError("the key has no algorithm");
  const Algorithm& algorithm = *key.algorithm;
  check_key_part(algorithm, "public key", key.public_key, algorithm.public_key_size);
  if (!key.private_key.empty()) {
    check_key_part(algorithm, "private key", key.private_key, algorithm.private_key_size);
  } else if (private_key == PrivateKey::Needed) {
    throw KeyError("this needs the private key, and only the public one was given");
  }
}

}  // namespace pqsign
