#include "engine/keys/policy.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/signature.h"
#include "formats/envelopes/signature_file.h"
#include "formats/text/text.h"

namespace pqsign {

Policy::Policy(const Environment& environment, const Trust& trust, const Requirements& requirements)
    : algorithms_(environment.algorithms),
      trusted_(load_public_keys(environment, trust.keys, KeyUse::Signatures)),
      required_keys_(load_public_keys(environment, requirements.keys, KeyUse::Signatures)),
      requirements_(requirements) {}

Policy::Policy(const Environment& environment, const Keyring& keys, const Trust& others) : Policy(environment, others) {
  for (const KnownKey& key : keys.keys()) trusted_.add(make_key(key.algorithm(), key.key.public_key));
}

std::optional<Failure> Policy::candidates(const Claim& claim, KeyList& keys) const {
  keys.clear();
  if (claim.key_id) {
    const KnownKey* key = trusted_.find(*claim.key_id);
    if (key == nullptr) {
      return Failure{Status::Invalid, fmt::format("the key_id '{}' is not trusted", excerpt(*claim.key_id))};
    }
    keys.push_back(key);
    return misfit(claim, key->algorithm());
  }
  if (trusted_.keys().empty()) return Failure{Status::Invalid, "no key is trusted"};
  const KnownKey* nearest = nullptr;
  for (const KnownKey& key : trusted_.keys()) {
    if (!could_be_signature(key.algorithm(), claim.signature)) continue;
    nearest = &key;
    if (!other_alg(claim.alg, key.algorithm())) keys.push_back(&key);
  }
  if (!keys.empty()) return std::nullopt;
  return misfit(claim, (nearest != nullptr ? *nearest : trusted_.keys().front()).algorithm());
}

std::optional<Failure> Policy::misfit(const Claim& claim, const Algorithm& algorithm) const {
  if (!could_be_signature(algorithm, claim.signature)) {
    return Failure{Status::Invalid,
                   fmt::format("the signature is {}, but the key is {}, whose signatures have {}",
                               describe_signature(algorithms_, claim.signature), algorithm.name,
                               signature_form_in_words(algorithm)),
                   algorithm_of_signature(algorithms_, claim.signature) != nullptr
                       ? Hint()
                       : format_hint(algorithms_, claim.signature)};
  }
  if (const auto reason = other_alg(claim.alg, algorithm)) return Failure{Status::Invalid, *reason};
  return std::nullopt;
}

std::vector<Failure> Policy::objections_to_signers(const KeyList& signers) const {
  std::vector<Failure> objections;
  const auto object = [&](std::string reason) {
    objections.push_back({Status::Invalid, std::move(reason), Remedy::InspectSigners});
  };
  if (signers.empty()) {
    object("no trusted key has a valid signature on it");
    return objections;
  }
  if (signers.size() < requirements_.threshold) {
    object(fmt::format("{} signed it, and the threshold is {}", counted(signers.size(), "trusted key"),
                       requirements_.threshold));
  }
  if (std::ranges::any_of(trusted_.algorithms(), &Algorithm::post_quantum) &&
      std::ranges::none_of(signers, [](const KnownKey* key) { return key->algorithm().post_quantum; })) {
    object("no trusted post-quantum key has signed it");
  }
  for (const KnownKey& required : required_keys_.keys()) {
    const KnownKey* key = trusted_.find(required.id);
    if (std::ranges::count(signers, key) > 0) continue;
    object(fmt::format("the required key {} {}", required.id,
                       key != nullptr ? "has not signed it" : "is not among the trusted keys"));
  }
  return objections;
}

std::vector<Failure> Policy::objections_to_values(const Meta& meta) const {
  std::vector<Failure> objections;
  for (const auto& [name, value] : requirements_.values) {
    const auto found = meta.find(name);
    if (found != meta.end() && found->second == value) continue;
    const std::string actual = found == meta.end() ? "no " + name : fmt::format("{}={}", name, found->second);
    objections.push_back({Status::Invalid, fmt::format("{}={} is required, but it has {}", name, value, actual)});
  }
  return objections;
}

std::pair<std::string, std::string> split_pair(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == npos || !is_utf8(text)) {
    throw RequestError(fmt::format("it takes KEY=VALUE in UTF-8, not '{}'", text));
  }
  return {text.substr(0, equals), text.substr(equals + 1)};
}

Meta meta_of(const std::multimap<std::string, std::string>& pairs) {
  Meta meta;
  for (const auto& [name, value] : pairs) {
    if (!meta.emplace(name, value).second) throw RequestError(fmt::format("a value is given for '{}' twice", name));
  }
  return meta;
}

Failure signature_mismatch() { return {Status::Invalid, "the signature does not match", Remedy::CheckContentAndMode}; }

}  // namespace pqsign
