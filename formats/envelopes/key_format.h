// For an envelope whose keys have files of their own kind, in which each key certifies itself.
#pragma once

#include "engine/core/scheme/key.h"
#include "formats/keys/transferable.h"

namespace pqsign {

struct KeyFormat {
  struct Order {
    std::string user_id;
    int64_t now = 0;
    std::optional<int64_t> expires;
    ByteView passphrase;  // may be empty
  };

  struct Files {
    SecretBytes private_text;
    std::string public_text;
    std::string id;
  };

  std::string_view family;  // the Algorithm::bound_to of its keys
  std::string_view default_algorithm;

  // Both throw Error. The first needs no passphrase.
  void (*check)(const Order&);
  Files (*write)(const Key& key, const Order&, const std::function<Bytes(ByteView message)>& sign);
};

}  // namespace pqsign
