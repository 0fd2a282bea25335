// Turns transferable keys (formats/keys/transferable.h) into the keys that they bind, by verifying their own
// signatures.
#pragma once

#include <map>

#include "engine/device/devices.h"
#include "engine/io/environment.h"
#include "formats/keys/transferable.h"

namespace pqsign {

// Merges the copies of each key, so that a revocation in any of them counts.
class TransferablePool {
 public:
  struct Member {
    std::string source;  // of its first copy
    Bytes packets;
    BoundKeys bound;
    bool is_merged = false;
  };

  void add(Bytes packets, const std::string& source);
  // Adds those that are copies of a key that it has.
  void update(std::span<const Bytes> copies);

  // In the order in which they came. Throws Error, which names the source.
  std::vector<Member> resolve(const Environment& environment) const;

 private:
  struct Copies {
    std::string source;
    std::vector<Bytes> packets;
  };

  std::vector<Copies> keys_;
  std::map<std::string, size_t> by_id_;
};

// For one that binds no key.
KeyError binds_no_key(const BoundKeys& bound);

// Adds to `ring` the newest of its keys that may sign now. Throws Error if there is none.
const KnownKey* add_signing_key(const Environment& environment, Devices& devices, ByteView packets,
                                const Passphrases& passphrases, const std::string& source, Keyring& ring);

}  // namespace pqsign
