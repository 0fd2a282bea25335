// The keys given to one command.
#pragma once

#include <deque>
#include <unordered_map>

#include "cli/failure.h"
#include "cli/sources.h"
#include "engine/core/key.h"
#include "engine/core/message.h"
#include "formats/lists/record.h"

namespace pqsign {

struct KnownKey {
  Key key;
  std::string id;

  const Algorithm& algorithm() const { return *key.algorithm; }
};

// What a signature says about itself. None of it is trusted.
struct Claim {
  ByteView signature;
  std::optional<std::string_view> key_id;
  std::optional<std::string_view> alg;
};

// What a command wants keys for. A key that cannot do it is an Error.
enum class KeyUse { Signatures, Kem, Any };

// A key that is given twice is held once.
class Keyring {
 public:
  Keyring() = default;
  Keyring(Keyring&&) = default;

  static Keyring of_private_keys(const KeyOptions& options, KeyUse use = KeyUse::Signatures);
  static Keyring of_public_keys(const std::vector<std::string>& sources, KeyUse use = KeyUse::Signatures);

  const std::deque<KnownKey>& keys() const { return keys_; }
  const KnownKey* find(std::string_view id) const;

  // As a comma list.
  std::string algorithm_names() const;

  // The key that signs or decapsulates an item. Throws Error if the item does not say which of several.
  const KnownKey& signer(std::optional<std::string_view> key_id) const;

  // The same for a record, whose alg, if it has one, must be that key's.
  const KnownKey& signer(const Record& record) const;

  // Sets `keys` to those that could have made the signature, or says why there is none.
  std::optional<Failure> candidates(const Claim& claim, std::vector<const KnownKey*>& keys) const;

 private:
  void add(Key key, const std::string& source);

  std::deque<KnownKey> keys_;
  std::unordered_map<std::string_view, const KnownKey*> by_id_;
};

// Why a key of this algorithm cannot have made the signature, if it cannot.
std::optional<Failure> misfit(const Claim& claim, const Algorithm& algorithm);

}  // namespace pqsign
