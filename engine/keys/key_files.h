// Reads key files into keyrings.
#pragma once

#include "engine/device/devices.h"
#include "engine/io/environment.h"
#include "engine/keys/sources.h"
#include "formats/keys/keyring.h"

namespace pqsign {

struct PrivateKeySources {
  Sources sources;
  std::optional<std::string> passphrase;  // where it comes from

  // For the keys of helpers, which PrivateKeys opens.
  std::optional<std::string> pin;  // where it comes from
  unsigned timeout_seconds = 120;
};

// What a job wants keys for. A key that cannot do it is an Error.
enum class KeyUse { Signatures, Kem, Any };

Keyring load_private_keys(const Environment& environment, Devices& devices, const PrivateKeySources& keys, KeyUse use);
Keyring load_public_keys(const Environment& environment, const Sources& sources, KeyUse use);

}  // namespace pqsign
