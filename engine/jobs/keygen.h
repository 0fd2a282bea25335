// The jobs whose results are keys. They throw Error.
#pragma once

#include "engine/keys/key_files.h"

namespace pqsign {

struct MakeKeys {
  const Algorithm* algorithm = nullptr;
  std::string private_path;
  std::string public_path;
  size_t count = 1;                       // in the same two files, in the same order
  std::optional<std::string> passphrase;  // where it comes from
  bool force = false;                     // lets them replace anything but a private key
  DeviceOptions devices;
};

// Both files appear, or neither does. Returns the id of the first key.
std::string run(const Environment& environment, const MakeKeys& request);

// Writes the public halves of private keys, as PEM.
struct ExportPublicKeys {
  PrivateKeySources keys;
};

void run(const Environment& environment, const ExportPublicKeys& request);

}  // namespace pqsign
