// OpenSSH's key revocation lists (its PROTOCOL.krl).
#pragma once

#include <set>

#include "formats/keys/keys.h"

namespace pqsign {

bool is_krl(ByteView file);

// It may name a key by a digest alone, so it can be asked about a key, but cannot list its own.
class Krl {
 public:
  // Throws Error, also for any part that might revoke a key in a way that is not known.
  explicit Krl(ByteView file);

  // Under any of OpenSSH's names for the key's type.
  bool revokes(PublicKeyView key) const;
  size_t size() const { return digests_.size(); }

 private:
  void add_section(uint8_t type, ByteView content);

  std::set<std::string> digests_;  // of blobs, by SHA-1 or by SHA-256
};

}  // namespace pqsign
