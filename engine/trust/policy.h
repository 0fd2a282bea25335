// Whose signatures count, how many it takes, what they must say, and when.
#pragma once

#include <map>

#include "engine/keys/key_files.h"
#include "engine/keys/revocations.h"
#include "formats/envelopes/claims.h"

namespace pqsign {

struct Requirements {
  unsigned threshold = 1;
  Sources keys;                                    // each must have signed
  std::multimap<std::string, std::string> values;  // each must have been signed
  bool no_forgeries = false;                       // a signature that claims to be a trusted key's must be valid
  std::optional<int64_t> time;                     // at which every date must hold; by default, now
};

struct Trust {
  Sources keys;
  Sources revoked;
  bool own_keys = false;  // each item may bring its own key, which authenticates no signer
  Requirements requirements;
};

// It never changes, and any thread may use it. Only judge() draws a conclusion from it.
class Policy {
 public:
  // Loads the keys. Classical ones that are refused are passed over, as any other that cannot be used is.
  Policy(const Environment& environment, const Trust& trust, ClassicalKeys classical = ClassicalKeys::Accepted);

  // Trusts the public halves of a job's own keys too. They do not make it need a post-quantum signature.
  Policy(const Environment& environment, const Keyring& keys, const Trust& others = {});

  const Catalogue& catalogue() const { return catalogue_; }
  const Requirements& requirements() const { return requirements_; }

  // No revoked key is among them. Each counts only within its periods.
  const Keyring& trusted() const { return trusted_; }
  bool trusts_own_keys() const { return trusts_own_keys_; }

  // The trusted keys as they were given, with any that are revoked.
  const Keyring& given() const { return revokes_any() ? given_ : trusted_; }

  // The ids of the keys that must have signed.
  const std::vector<std::string>& required() const { return required_; }
  bool needs_post_quantum() const { return needs_post_quantum_; }

  // The revoked keys that are known by more than their ids.
  const Keyring& revoked() const { return revocations_.keys; }
  bool revokes_any() const { return !revocations_.sources.empty(); }

  // What is said of a signature by this key, if it is revoked.
  std::optional<Failure> revocation(std::string_view key_id) const;

 private:
  Policy(const Environment& environment, GrantedKeys granted, const Trust& trust);
  void set_aside_revoked_keys();

  Catalogue catalogue_;
  Keyring trusted_;
  Keyring given_;  // empty unless some key is revoked
  bool trusts_own_keys_;
  Revocations revocations_;
  bool needs_post_quantum_;  // revoking the last such key must not make the others enough
  std::vector<std::string> required_;
  Requirements requirements_;
};

}  // namespace pqsign
