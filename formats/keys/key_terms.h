// What a file says about a key, besides its bytes: when it may be used, for what, and under which names.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>

namespace pqsign {

// A certificate's, in seconds since 1970. Both ends belong to it. Any other key is valid for ever.
struct Validity {
  int64_t not_before = std::numeric_limits<int64_t>::min();
  int64_t not_after = std::numeric_limits<int64_t>::max();

  bool holds_at(int64_t moment) const { return not_before <= moment && moment <= not_after; }

  // Unless it holds at that moment, the words that complete "the certificate ...".
  std::optional<std::string> lapse(int64_t moment) const;

  bool operator==(const Validity&) const = default;
};

struct KeyPurposes {
  bool sign = true;
  bool verify = true;
  bool encapsulate = true;
  std::string_view stated_by;  // what rules the others out: "the certificate's key usage"
};

// Of a key that came within a transferable one (formats/keys/transferable.h).
struct Binding {
  std::string id;                                  // in place of key_id()'s
  std::string owner;                               // the id of the transferable key, which is one signer
  std::shared_ptr<const std::string> public_file;  // of that, since the key has no other form
};

// Each is empty unless the key came in that form.
struct KeyNames {
  std::string kid;       // a JWK's
  std::string ssh_type;  // one of OpenSSH's names for its algorithm
  std::shared_ptr<const Binding> binding;
};

}  // namespace pqsign
