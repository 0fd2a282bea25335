// A job's private keys, wherever they are: read into memory, or held by helpers that run for as long as this lasts.
#pragma once

#include "engine/keys/key_files.h"

namespace pqsign {

class KeyHelper;

class PrivateKeys {
 public:
  enum class Purpose { Signing, PublicHalves };

  struct Held {
    const KnownKey* key;  // only its public half is known
    std::shared_ptr<KeyHelper> helper;
  };

  // Throws Error.
  PrivateKeys(const Environment& environment, Devices& devices, const PrivateKeySources& keys, Purpose purpose);

  explicit PrivateKeys(Keyring in_memory) : ring_(std::move(in_memory)) {}

  // The keys in memory come first.
  const Keyring& ring() const { return ring_; }
  std::span<const Held> held() const { return held_; }

  // Lets the helpers exit. Throws Error if one has misbehaved.
  void finish() const;

 private:
  Keyring ring_;
  std::vector<Held> held_;
};

}  // namespace pqsign
