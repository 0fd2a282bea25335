// The keys given to one job.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "engine/core/base/error.h"
#include "engine/core/scheme/key.h"
#include "formats/keys/key_terms.h"
#include "formats/keys/keys.h"

namespace pqsign {

struct KnownKey {
  Key key;
  std::string id;
  std::string source;  // as the user named it; for a directory, the file in it
  size_t index = 0;    // in its ring
  KeyNames names;
  std::vector<Validity> periods;  // one for each way in which a ring was given it

  const Algorithm& algorithm() const { return *key.algorithm; }
  PublicKeyView public_half() const { return {key.algorithm, key.public_key}; }

  // The id of the one signer that it stands for, with any other keys.
  const std::string& owner() const { return names.binding ? names.binding->owner : id; }

  // Unless one of its periods holds at that moment, the words that complete "its certificate ...".
  std::optional<std::string> lapse(int64_t moment) const;
};

using KeyList = std::vector<const KnownKey*>;

// A key that is given twice is held once. Keys stay where they are, even if the ring moves.
class Keyring {
 public:
  Keyring() = default;
  Keyring(Keyring&&) = default;  // NOLINT(performance-noexcept-move-constructor): moving a deque allocates
  Keyring& operator=(Keyring&&) = default;

  // Null if the ring already has it. It then gains the period, and the names that it lacked.
  const KnownKey* add(Key key, std::string source, const KeyNames& names = {}, const Validity& validity = {});

  // The public half of another ring's key, on the same terms.
  void add_public_half(const KnownKey& key);

  const std::deque<KnownKey>& keys() const { return keys_; }
  const KnownKey* find(std::string_view id) const;
  bool holds(const KnownKey& key) const { return key.index < keys_.size() && &keys_[key.index] == &key; }

  // Each once.
  Algorithms algorithms() const { return algorithms_; }

  // The key that signs or decapsulates an item, which may name its key and its algorithm. Throws Error if it does not
  // say which of several, or says something that is not so.
  const KnownKey& choose(std::optional<std::string_view> key_id, std::optional<std::string_view> alg = {}) const;

 private:
  std::deque<KnownKey> keys_;
  std::unordered_map<std::string_view, KnownKey*> by_id_;
  std::vector<const Algorithm*> algorithms_;
};

// For a job in which nothing says which of several keys is to sign an item.
Error several_keys_without_ids();

// Why an item's `alg` is not that of its key, if it is not.
std::optional<std::string> other_alg(std::optional<std::string_view> alg, const Algorithm& algorithm);

// As much of an item's own word as a message repeats.
inline std::string_view excerpt(std::string_view word) { return word.substr(0, 64); }

}  // namespace pqsign
