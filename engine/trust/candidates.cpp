#include "engine/trust/candidates.h"

#include <fmt/format.h>

#include "engine/core/scheme/signature.h"
#include "formats/envelopes/recognition.h"

namespace pqsign {
namespace {

std::optional<Failure> find_named(const Policy& policy, const Claim& claim, std::string_view key_id, KeyList& keys) {
  const KnownKey* key = policy.trusted().find(key_id);
  if (key == nullptr) {
    return policy.revocation(key_id).value_or(
        Failure{Status::Invalid, fmt::format("the key_id '{}' is not trusted", excerpt(key_id))});
  }

  std::optional<Failure> failure = misfit(policy.catalogue(), claim, key->algorithm());
  if (!failure) keys.push_back(key);
  return failure;
}

// Whether its chain is any good is for the judge to say.
std::optional<Failure> find_certified(const Policy& policy, const Claim& claim, KeyList& keys) {
  if (claim.certificate.empty())
    return Failure{Status::Invalid, "the signature does not hold its signer's certificate"};
  try {
    const KnownKey& key = policy.chains()->certified_key(claim.certificate, claim.certificates).key;
    std::optional<Failure> failure = misfit(policy.catalogue(), claim, key.algorithm());
    if (!failure) keys.push_back(&key);
    return failure;
  } catch (const KeyError& error) {
    return Failure{Status::Invalid, fmt::format("in the signature, {}", error.what())};
  }
}

}  // namespace

std::optional<Failure> find_candidates(const Policy& policy, const Claim& claim, const Framing& framing,
                                       KeyList& keys) {
  keys.clear();
  if (policy.chains() != nullptr) return find_certified(policy, claim, keys);
  if (claim.key_id) return find_named(policy, claim, *claim.key_id, keys);

  const KnownKey* nearest = nullptr;
  for (const Keyring* ring : {&policy.trusted(), &policy.revoked()}) {
    for (const KnownKey& key : ring->keys()) {
      if (!could_be_signature(key.algorithm(), claim.signature)) continue;
      if (ring == &policy.revoked() && !has_framing(key.algorithm(), framing)) continue;
      nearest = &key;
      if (!other_alg(claim.alg, key.algorithm())) keys.push_back(&key);
    }
  }

  if (!keys.empty()) return std::nullopt;
  if (policy.trusted().keys().empty()) return Failure{Status::Invalid, "there is no trusted key that is not revoked"};
  return misfit(policy.catalogue(), claim,
                (nearest != nullptr ? *nearest : policy.trusted().keys().front()).algorithm());
}

const KnownKey* hinted_key(const Policy& policy, const Claim& claim) {
  const KnownKey* key = claim.key_hint.empty() || claim.key_id ? nullptr : policy.trusted().find(claim.key_hint);
  const bool fits = key != nullptr && could_be_signature(key->algorithm(), claim.signature) &&
                    !other_alg(claim.alg, key->algorithm());
  return fits ? key : nullptr;
}

std::optional<Failure> misfit(const Catalogue& catalogue, const Claim& claim, const Algorithm& algorithm) {
  if (!could_be_signature(algorithm, claim.signature)) {
    const bool is_bare = algorithm_of_signature(catalogue.algorithms, claim.signature) != nullptr;
    return Failure{
        Status::Invalid,
        fmt::format("the signature is {}, but the key is {}, whose signatures have {}",
                    describe_signature(catalogue, claim.signature), algorithm.name, signature_form_in_words(algorithm)),
        is_bare ? Hint() : format_hint(catalogue, claim.signature)};
  }

  if (const auto reason = other_alg(claim.alg, algorithm)) return Failure{Status::Invalid, *reason};
  return std::nullopt;
}

bool has_framing(const Algorithm& algorithm, const Framing& framing) {
  return (framing.context.empty() || algorithm.modes.context.offered) &&
         (framing.prehash == nullptr || algorithm.modes.prehash.offered);
}

}  // namespace pqsign
