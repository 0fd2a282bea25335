#include "engine/trust/policy.h"

#include <fmt/format.h>

#include <algorithm>

namespace pqsign {

Policy::Policy(const Environment& environment, const Trust& trust)
    : catalogue_(environment),
      trusted_(load_public_keys(environment, trust.keys, KeyUse::Signatures)),
      trusts_own_keys_(trust.own_keys),
      revocations_(load_revocations(environment, trust.revoked)),
      needs_post_quantum_(std::ranges::any_of(trusted_.algorithms(), &Algorithm::post_quantum)),
      required_(load_public_keys(environment, trust.requirements.keys, KeyUse::Signatures)),
      requirements_(trust.requirements) {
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

}  // namespace pqsign
