// The seam that decides which signatures count: whose they may be, how many it takes, what they must say, and until
// when.
#pragma once

#include <map>

#include "engine/keys/key_files.h"
#include "engine/keys/revocations.h"

namespace pqsign {

// What a signature says about itself. None of it is trusted.
struct Claim {
  ByteView signature;
  std::optional<std::string_view> key_id;
  std::optional<std::string_view> alg;
};

using KeyList = std::vector<const KnownKey*>;
using Meta = std::map<std::string, std::string>;

// These throw RequestError: unless the text is KEY=VALUE in UTF-8, and if a key comes twice.
std::pair<std::string, std::string> split_pair(const std::string& text);
Meta meta_of(const std::multimap<std::string, std::string>& pairs);

// For a text that several keys may sign.
struct Requirements {
  unsigned threshold = 1;
  Sources keys;                                    // each must have signed
  std::multimap<std::string, std::string> values;  // each must have been signed
  std::optional<int64_t> time;                     // at which it must not have expired; by default, now
};

struct Trust {
  Sources keys;
  Sources revoked;
};

// Who has signed one text.
struct Signers {
  KeyList trusted;
  std::vector<std::string> revoked;  // ids, which only explain why a text is not accepted
};

class Policy {
 public:
  // Loads the keys.
  Policy(const Environment& environment, const Trust& trust, const Requirements& requirements = {});

  // Trusts the public halves of these keys, and any others.
  Policy(const Environment& environment, const Keyring& keys, const Trust& others = {});

  // No revoked key is among them.
  const Keyring& trusted() const { return trusted_; }

  // The revoked keys that are known by more than their ids.
  const Keyring& revoked() const { return revocations_.keys; }
  bool revokes_any() const { return !revocations_.sources.empty(); }

  // The verdict on an item that this key signed, if it is revoked.
  std::optional<Failure> revocation(std::string_view key_id) const;

  // Sets `keys` to those that could have made the signature, or says why there is none. Revoked keys come last, so
  // that Verdicts can tell their signatures from forgeries.
  std::optional<Failure> candidates(const Claim& claim, KeyList& keys) const;

  // Why a key of this algorithm cannot have made the signature, if it cannot.
  std::optional<Failure> misfit(const Claim& claim, const Algorithm& algorithm) const;

  // Why a text with these signers, these values or this expiry is not accepted. Empty if it is.
  std::vector<Failure> objections_to_signers(const Signers& all) const;
  std::vector<Failure> objections_to_values(const Meta& meta) const;
  std::vector<Failure> objections_to_expiry(std::optional<int64_t> expires) const;

 private:
  void set_aside_revoked_keys();

  Algorithms algorithms_;
  Keyring trusted_;
  Revocations revocations_;
  bool needs_post_quantum_;  // revoking the last such key must not make the others enough
  Keyring required_keys_;
  Requirements requirements_;
};

Failure signature_mismatch();

}  // namespace pqsign
