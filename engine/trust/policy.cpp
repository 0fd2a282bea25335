#include "engine/trust/policy.h"

#include <fmt/format.h>

#include <algorithm>

namespace pqsign {
namespace {

GrantedKeys granted_with(const Keyring& keys, const Environment& environment, const Sources& others) {
  GrantedKeys granted = load_granted_keys(environment, others, KeyUse::Signatures, ClassicalKeys::Accepted);
  for (const KnownKey& key : keys.keys()) granted.ring.add_public_half(key);
  return granted;
}

}  // namespace

Policy::Policy(const Environment& environment, const Trust& trust, ClassicalKeys classical)
    : Policy(environment, load_granted_keys(environment, trust.keys, KeyUse::Signatures, classical), trust) {}

Policy::Policy(const Environment& environment, GrantedKeys granted, const Trust& trust)
    : catalogue_(environment),
      trusted_(std::move(granted.ring)),
      trusts_own_keys_(trust.own_keys),
      revocations_(load_revocations(environment, trust.revoked)),
      needs_post_quantum_(granted.any_post_quantum),
      required_(load_required_keys(environment, trust.requirements.keys)),
      requirements_(trust.requirements) {
  if (revokes_any()) set_aside_revoked_keys();
}

Policy::Policy(const Environment& environment, const Keyring& keys, const Trust& others)
    : Policy(environment, granted_with(keys, environment, others.keys), others) {}

void Policy::set_aside_revoked_keys() {
  given_ = std::exchange(trusted_, {});
  for (const KnownKey& key : given_.keys()) {
    (revocations_.sources.contains(key.id) ? revocations_.keys : trusted_).add_public_half(key);
  }
}

std::optional<Failure> Policy::revocation(std::string_view key_id) const {
  const auto found = revocations_.sources.find(key_id);
  if (found == revocations_.sources.end()) return std::nullopt;
  return Failure{Status::Invalid,
                 fmt::format("it is signed by the key {}, which is revoked in {}", key_id, found->second)};
}

}  // namespace pqsign
