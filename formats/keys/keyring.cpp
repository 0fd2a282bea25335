#include "formats/keys/keyring.h"

#include <fmt/core.h>

#include <algorithm>

namespace pqsign {

std::optional<std::string> KnownKey::lapse(int64_t moment) const {
  const auto holds = [&](const Validity& period) { return period.holds_at(moment); };
  if (periods.empty() || std::ranges::any_of(periods, holds)) return std::nullopt;
  return std::ranges::max(periods, {}, &Validity::not_after).lapse(moment);
}

const KnownKey* Keyring::add(Key key, std::string source, const KeyNames& names, const Validity& validity) {
  std::string id = names.binding ? names.binding->id : key_id({key.algorithm, key.public_key});
  if (const auto found = by_id_.find(id); found != by_id_.end()) {
    KnownKey& known = *found->second;
    if (known.periods.back() != validity) known.periods.push_back(validity);
    if (known.names.kid.empty()) known.names.kid = names.kid;
    if (known.names.ssh_type.empty()) known.names.ssh_type = names.ssh_type;
    return nullptr;
  }

  if (std::ranges::count(algorithms_, key.algorithm) == 0) algorithms_.push_back(key.algorithm);
  KnownKey& added =
      keys_.emplace_back(KnownKey{std::move(key), std::move(id), std::move(source), keys_.size(), names, {validity}});
  by_id_.emplace(added.id, &added);
  return &added;
}

void Keyring::add_public_half(const KnownKey& key) {
  for (const Validity& period : key.periods) {
    add({.algorithm = key.key.algorithm, .public_key = key.key.public_key, .derived = key.key.derived}, key.source,
        key.names, period);
  }
}

const KnownKey* Keyring::find(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

const KnownKey& Keyring::choose(std::optional<std::string_view> key_id, std::optional<std::string_view> alg) const {
  const char* hint = "'pqsign inspect KEY' shows a key's id";
  if (!key_id && keys_.size() != 1) throw InputError("there are several keys, and no key_id to choose one", hint);
  const KnownKey* key = key_id ? find(*key_id) : &keys_.front();
  if (key == nullptr)
    throw InputError(fmt::format("no key that was given has the key_id '{}'", excerpt(*key_id)), hint);
  if (const auto reason = other_alg(alg, key->algorithm())) throw InputError(*reason);
  return *key;
}

Error several_keys_without_ids() {
  return RequestError("there are several keys, and nothing says which of them signs each item",
                      "give one {--key}: several keys need {--bundle}, or a key_id for each item");
}

std::optional<std::string> other_alg(std::optional<std::string_view> alg, const Algorithm& algorithm) {
  if (!alg || *alg == algorithm.name || find_algorithm(std::array{&algorithm}, *alg) != nullptr) return std::nullopt;
  return fmt::format("the alg is '{}', but the key is {}", excerpt(*alg), algorithm.name);
}

}  // namespace pqsign
