#include "engine/trust/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "engine/trust/trust_sources.h"
#include "formats/text/time.h"

namespace pqsign {

Policy::Policy(const Environment& environment, const Trust& trust, KeysTaken taken)
    : Policy(environment, trust, taken, Keyring()) {}

Policy::Policy(const Environment& environment, const Keyring& keys, const Trust& others, KeysTaken taken)
    : Policy(environment, others, taken, keys) {}

Policy::Policy(const Environment& environment, const Trust& trust, KeysTaken taken, const Keyring& own)
    : catalogue_(environment), trusts_own_keys_(trust.own_keys), requirements_(trust.requirements) {
  required_ = load_required_keys(environment, trust.requirements.keys);
  GrantedKeys granted = load_granted_keys(environment, trust.keys, KeyUse::Signatures, taken, required_.transferable);
  trusted_ = std::move(granted.ring);
  needs_post_quantum_ = granted.any_post_quantum;
  revocations_ = load_revocations(environment, trust.revoked, trust.own_keys ? Krls::Refused : Krls::Accepted);
  revocations_.sources.insert(granted.revoked.begin(), granted.revoked.end());
  for (const Bytes& certificate : load_authorities(environment, trust.authorities)) authorities_.add(certificate);
  if (!trust.chains.authorities.empty()) {
    chains_ = std::make_shared<Chains>(environment, trust.chains, requirements_.time);
  }
  if (trust.file) adopt(environment, load_trust_file(environment, *trust.file), *trust.file, taken);
  if (trust.allowed_signers) {
    principal_ = trust.principal;
    adopt_allowed_signers(load_allowed_signers(environment, *trust.allowed_signers), *trust.allowed_signers);
  }

  if (!own.keys().empty() && requirements_.time && file_expires_ && *file_expires_ <= std::time(nullptr)) {
    throw KeyError(fmt::format("the trust file {} expired at {}", file_name_, format_time(*file_expires_)),
                   "nothing that is signed now would verify under it, whatever {--at} says of the older signatures");
  }
  for (const KnownKey& key : own.keys()) {
    refuse_if_lapsed_in_file(key);
    trusted_.add_public_half(key);
    job_keys_.push_back(key.id);
  }
  std::ranges::sort(job_keys_);
  apply_krls();
  set_aside_revoked_keys();
}

Policy::Policy(const Environment& environment, const TrustFile& file, const std::string& source)
    : catalogue_(environment) {
  adopt(environment, file, source, ClassicalKeys::Accepted);
  set_aside_revoked_keys();
}

void Policy::adopt(const Environment& environment, const TrustFile& file, const std::string& source, KeysTaken taken) {
  file_name_ = input_name(source);
  file_expires_ = file.expires;
  requirements_.threshold = std::max(requirements_.threshold, file.threshold);
  requirements_.values.insert(file.values.begin(), file.values.end());
  for (const Bytes& certificate : file.authorities) authorities_.add(certificate);

  for (const TrustFile::Signer& signer : file.signers) adopt_signer(signer, source, taken);
  if (taken.bound_to != "") adopt_transferable(environment, file, source, taken);
  if (trusted_.keys().empty()) {
    throw KeyError(file_name_ + " has no key that could have signed this",
                   "'pqsign trust add' gives it a signer's key");
  }

  for (const auto& [id, since] : file.revoked) {
    if (!since || trusted_.find(id) == nullptr) {
      revocations_.sources.emplace(id, file_name_);
    } else if (!revocations_.sources.contains(id)) {
      revoked_since_.emplace(id, *since);
    }
  }
}

void Policy::adopt_signer(const TrustFile::Signer& signer, const std::string& source, KeysTaken taken) {
  const NamedSigner& named = signers_.emplace_back(NamedSigner{signer.name, signer.has_post_quantum_key()});
  if (signer.required) required_signers_.push_back(&named);
  needs_post_quantum_ = needs_post_quantum_ || named.has_post_quantum_key;

  for (const ListedKey& key : signer.keys) {
    if (refusal_of_key(*key.algorithm, taken)) continue;
    const KnownKey* added = trusted_.add(make_key(*key.algorithm, key.key), source, key.names, key.validity);
    if (added != nullptr) signers_by_key_id_.emplace(added->id, &named);
  }
}

void Policy::adopt_allowed_signers(std::vector<AllowedSigner> signers, const std::string& source) {
  for (AllowedSigner& signer : signers) {
    if (signer.algorithm == nullptr) continue;
    trusted_.add(make_key(*signer.algorithm, signer.key), source, signer.names);
    std::vector<AllowedSigner>& lines = allowed_by_key_id_[signer.key_id];
    lines.push_back(std::move(signer));
  }
  if (allowed_by_key_id_.empty()) {
    throw KeyError(input_name(source) + " has no post-quantum key",
                   "add a line with a principal, and then what 'pqsign pubkey --format ssh' prints");
  }
}

std::span<const AllowedSigner> Policy::lines_allowing(const KnownKey& key) const {
  const auto found = allowed_by_key_id_.find(key.id);
  return found == allowed_by_key_id_.end() ? std::span<const AllowedSigner>() : found->second;
}

void Policy::apply_krls() {
  for (const auto& [name, krl] : revocations_.krls) {
    for (const KnownKey& key : trusted_.keys()) {
      if (!krl.revokes(key.public_half())) continue;
      revocations_.sources.emplace(key.id, name);
      revoked_since_.erase(key.id);
    }
  }
}

void Policy::adopt_transferable(const Environment& environment, const TrustFile& file, const std::string& source,
                                KeysTaken taken) {
  for (size_t i = 0; i < file.signers.size(); ++i) {
    TransferablePool pool;
    for (const Bytes& packets : file.signers[i].transferable) pool.add(packets, source);
    pool.update(required_.transferable);
    GrantedKeys granted;
    for (const TransferablePool::Member& member : pool.resolve(environment)) grant(granted, member, taken);

    revocations_.sources.insert(granted.revoked.begin(), granted.revoked.end());
    for (const KnownKey& key : granted.ring.keys()) {
      trusted_.add_public_half(key);
      signers_by_key_id_.emplace(key.id, &signers_[i]);
    }
  }
}

// No time stamp excuses a subkey, since the formats that have subkeys have no stamps.
void Policy::revoke_subkeys() {
  for (const KnownKey& key : trusted_.keys()) {
    if (key.owner() == key.id) continue;
    if (const auto owner = revocations_.sources.find(key.owner()); owner != revocations_.sources.end()) {
      revocations_.sources.emplace(key.id, owner->second);
    } else if (revoked_since_.contains(key.owner())) {
      revocations_.sources.emplace(key.id, file_name_);
    }
  }
}

void Policy::set_aside_revoked_keys() {
  if (!revokes_any()) return;
  revoke_subkeys();
  given_ = std::exchange(trusted_, {});
  for (const KnownKey& key : given_.keys()) {
    (revocations_.sources.contains(key.id) ? revocations_.keys : trusted_).add_public_half(key);
  }
}

// Whoever has an authority's key can give a stamp any date, so a revocation's own date does not matter.
std::optional<StampedTime> Policy::attested(ByteView token, ByteView signature) const {
  return authorities_.attested(token, signature, [this](const std::string& key_id) {
    return revocations_.classical_ids.contains(key_id) || revocation(key_id).has_value();
  });
}

std::optional<Failure> Policy::revocation(std::string_view key_id) const {
  if (const std::optional<int64_t> since = revoked_since(key_id)) {
    return Failure{Status::Invalid,
                   fmt::format("it is signed by the key {}, which is revoked in {} since {}, and has no trusted time "
                               "stamp from before then",
                               key_id, file_name_, format_time(*since))};
  }

  const auto found = revocations_.sources.find(key_id);
  if (found == revocations_.sources.end()) return std::nullopt;
  return Failure{Status::Invalid,
                 fmt::format("it is signed by the key {}, which is revoked in {}", key_id, found->second)};
}

std::optional<int64_t> Policy::revoked_since(std::string_view key_id) const {
  const auto found = revoked_since_.find(key_id);
  return found == revoked_since_.end() ? std::nullopt : std::optional(found->second);
}

const Policy::NamedSigner* Policy::signer_of(const KnownKey& key) const {
  const auto found = signers_by_key_id_.find(key.id);
  return found == signers_by_key_id_.end() ? nullptr : found->second;
}

std::string_view Policy::unchecked(std::string_view by_format) const {
  if (!chains_) return by_format;
  return chains_->trust().revocation_lists.empty() ? "no revocation list was checked" : "";
}

void Policy::refuse_if_lapsed_in_file(const KnownKey& key) const {
  const KnownKey* listed = signer_of(key) != nullptr ? trusted_.find(key.id) : nullptr;
  if (const auto lapse = listed != nullptr ? listed->lapse(std::time(nullptr)) : std::nullopt) {
    throw KeyError(fmt::format("the certificate of the signing key {} in {} {}", key.id, file_name_, *lapse));
  }
}

// A key that the file does not have yet may be anybody's next.
void Policy::check_can_stand_alone(const Keyring& own) const {
  const auto is_of = [this](const NamedSigner* signer) {
    return [this, signer](const KnownKey& key) { return signer_of(key) == signer; };
  };
  if (std::ranges::any_of(own.keys(), is_of(nullptr))) return;
  for (const NamedSigner* required : required_signers_) {
    if (std::ranges::any_of(own.keys(), is_of(required))) continue;
    throw RequestError(fmt::format("{} requires {}, whose signatures would be replaced", file_name_, required->name),
                       "sign anew with a key of that signer's");
  }
}

void Policy::check_attainable(std::string_view noun, size_t most_signers, bool holds_values) const {
  if (file_name_.empty()) return;
  const char* hint = "use a {--bundle}, or keep another trust file for this format";
  const size_t needed = std::max<size_t>(requirements_.threshold, required_signers_.size());
  if (needed > most_signers) {
    throw RequestError(
        fmt::format("{} has at most {}, and {} needs {}", noun, counted(most_signers, "signer"), file_name_, needed),
        hint);
  }
  if (!holds_values && !requirements_.values.empty()) {
    throw RequestError(
        fmt::format("{} holds no pairs, and {} requires '{}'", noun, file_name_, requirements_.values.begin()->first),
        hint);
  }
}

}  // namespace pqsign
