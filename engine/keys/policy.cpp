#include "engine/keys/policy.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/core/scheme/signature.h"
#include "formats/envelopes/signature_file.h"
#include "formats/text/text.h"
#include "formats/text/time.h"

namespace pqsign {

Policy::Policy(const Environment& environment, const Trust& trust, const Requirements& requirements)
    : algorithms_(environment.algorithms),
      trusted_(load_public_keys(environment, trust.keys, KeyUse::Signatures)),
      revocations_(load_revocations(environment, trust.revoked)),
      needs_post_quantum_(std::ranges::any_of(trusted_.algorithms(), &Algorithm::post_quantum)),
      required_keys_(load_public_keys(environment, requirements.keys, KeyUse::Signatures)),
      requirements_(requirements) {
  if (revokes_any()) set_aside_revoked_keys();
}

Policy::Policy(const Environment& environment, const Keyring& keys, const Trust& others) : Policy(environment, others) {
  for (const KnownKey& key : keys.keys()) trusted_.add(make_key(key.algorithm(), key.key.public_key), key.source);
  needs_post_quantum_ = needs_post_quantum_ || std::ranges::any_of(keys.algorithms(), &Algorithm::post_quantum);
  if (revokes_any()) set_aside_revoked_keys();
}

void Policy::set_aside_revoked_keys() {
  const Keyring given = std::exchange(trusted_, {});
  for (const KnownKey& key : given.keys()) {
    (revocations_.sources.contains(key.id) ? revocations_.keys : trusted_).add(key.key, key.source);
  }
}

std::optional<Failure> Policy::revocation(std::string_view key_id) const {
  const auto found = revocations_.sources.find(key_id);
  if (found == revocations_.sources.end()) return std::nullopt;
  return Failure{Status::Invalid,
                 fmt::format("it is signed by the key {}, which is revoked in {}", key_id, found->second)};
}

std::optional<Failure> Policy::candidates(const Claim& claim, KeyList& keys) const {
  keys.clear();
  if (claim.key_id) {
    if (auto failure = revocation(*claim.key_id)) return failure;
    const KnownKey* key = trusted_.find(*claim.key_id);
    if (key == nullptr) {
      return Failure{Status::Invalid, fmt::format("the key_id '{}' is not trusted", excerpt(*claim.key_id))};
    }
    keys.push_back(key);
    return misfit(claim, key->algorithm());
  }

  const KnownKey* nearest = nullptr;
  for (const Keyring* ring : {&trusted_, &revoked()}) {
    for (const KnownKey& key : ring->keys()) {
      if (!could_be_signature(key.algorithm(), claim.signature)) continue;
      nearest = &key;
      if (!other_alg(claim.alg, key.algorithm())) keys.push_back(&key);
    }
  }
  if (!keys.empty()) return std::nullopt;
  if (trusted_.keys().empty()) return Failure{Status::Invalid, "there is no trusted key that is not revoked"};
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

std::vector<Failure> Policy::objections_to_signers(const Signers& all) const {
  const KeyList& signers = all.trusted;
  std::vector<Failure> objections;
  const auto object = [&](std::string reason) {
    if (objections.empty()) {
      for (const std::string& id : all.revoked) reason += "; " + revocation(id).value().reason;
    }
    objections.push_back({Status::Invalid, std::move(reason),
                          "'pqsign inspect' shows which keys a bundle or a seal claims to be signed by"});
  };
  if (signers.empty()) {
    object("no trusted key has a valid signature on it");
    return objections;
  }
  if (signers.size() < requirements_.threshold) {
    object(fmt::format("{} signed it, and the threshold is {}", counted(signers.size(), "trusted key"),
                       requirements_.threshold));
  }
  if (needs_post_quantum_ &&
      std::ranges::none_of(signers, [](const KnownKey* key) { return key->algorithm().post_quantum; })) {
    object("no trusted post-quantum key has signed it");
  }
  for (const KnownKey& required : required_keys_.keys()) {
    const KnownKey* key = trusted_.find(required.id);
    if (std::ranges::count(signers, key) > 0) continue;
    object(fmt::format("the required key {} {}", required.id,
                       key != nullptr            ? "has not signed it"
                       : revocation(required.id) ? "is revoked"
                                                 : "is not among the trusted keys"));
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

std::vector<Failure> Policy::objections_to_expiry(std::optional<int64_t> expires) const {
  if (!expires || requirements_.time.value_or(std::time(nullptr)) < *expires) return {};
  return {{Status::Invalid, "it expired at " + format_time(*expires)}};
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

Failure signature_mismatch() {
  return {Status::Invalid, "the signature does not match",
          "the content or the signature has changed, or the key, {--context} or {--prehash} is not the signer's"};
}

}  // namespace pqsign
