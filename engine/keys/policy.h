// The seam that decides which signatures count: whose they may be, how many it takes, and what they must say.
#pragma once

#include <map>

#include "engine/keys/key_files.h"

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
};

struct Trust {
  Sources keys;
};

class Policy {
 public:
  // Loads the keys.
  Policy(const Environment& environment, const Trust& trust, const Requirements& requirements = {});

  // Trusts the public halves of these keys, and any others.
  Policy(const Environment& environment, const Keyring& keys, const Trust& others = {});

  const Keyring& trusted() const { return trusted_; }

  // Sets `keys` to those that could have made the signature, or says why there is none.
  std::optional<Failure> candidates(const Claim& claim, KeyList& keys) const;

  // Why a key of this algorithm cannot have made the signature, if it cannot.
  std::optional<Failure> misfit(const Claim& claim, const Algorithm& algorithm) const;

  // Why a text with these trusted signers, or with these values, is not accepted. Empty if it is.
  std::vector<Failure> objections_to_signers(const KeyList& signers) const;
  std::vector<Failure> objections_to_values(const Meta& meta) const;

 private:
  Algorithms algorithms_;
  Keyring trusted_;
  Keyring required_keys_;
  Requirements requirements_;
};

Failure signature_mismatch();

}  // namespace pqsign
