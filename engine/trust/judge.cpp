#include "engine/trust/judge.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "formats/text/time.h"

namespace pqsign {
namespace {

Failure objection_to_link(const Chain::Link& link, std::string_view reason, Hint hint = {}) {
  return {Status::Invalid, fmt::format("the certificate of '{}' {}", link.subject, reason), std::move(hint)};
}

// libcrypto has held the path to the purposes that it knows, which are a client's and a server's.
std::optional<Failure> objection_to_purpose(const Chain& chain, std::optional<pki::Purpose> purpose) {
  const Chain::Link& own = chain.links.front();
  if (purpose == pki::Purpose::Ca && !own.is_authority) return objection_to_link(own, "is not an authority's");
  if (purpose != pki::Purpose::CodeSigning) return std::nullopt;
  if (!own.names_code_signing || !own.may_sign) return objection_to_link(own, "is not for code signing");
  for (const Chain::Link& link : chain.links) {
    if (!link.allows_code_signing) return objection_to_link(link, "is limited to other purposes than code signing");
  }
  return std::nullopt;
}

// All but its dates.
std::optional<Failure> objection_to_chain(const Policy& policy, const Chain& chain) {
  if (chain.fault) return chain.fault;
  const Chain::Link& own = chain.links.front();
  for (const Chain::Link& link : chain.links) {
    if (policy.revocation(link.key_id)) return objection_to_link(link, "is of the revoked key " + link.key_id);
    if (link.is_weak) return objection_to_link(link, "has a key or a signature that is too weak");
    if (own.is_post_quantum && !link.is_post_quantum) {
      return objection_to_link(link, "has a classical key, and so cannot vouch for a post-quantum one");
    }
  }
  const ChainTrust& trust = policy.chains()->trust();
  if (!trust.subjects.empty() && std::ranges::count(trust.subjects, own.subject) == 0) {
    return Failure{Status::Invalid, fmt::format("it is signed by '{}', who is not a trusted signer", own.subject),
                   "{--signer} must be the whole subject, exactly"};
  }
  return objection_to_purpose(chain, trust.purpose);
}

class Hearing {
 public:
  Hearing(const Policy& policy, const Evidence& evidence, Judgement& judgement)
      : policy_(policy),
        evidence_(evidence),
        signers_(judgement.signers),
        objections_(judgement.objections),
        names_(judgement.names),
        discounted_keys_(judgement.discounted) {}

  void run() {
    signers_.clear();
    objections_.clear();
    names_.clear();
    discounted_keys_.clear();
    count_signers();
    if (signers_.empty()) return object_to_having_none();

    // Nothing that the text says is repeated unless a trusted key has signed it.
    if (evidence_.terms.unreadable) objections_.push_back(*evidence_.terms.unreadable);
    const size_t before_quorum = objections_.size();
    check_quorum();
    quorum_objections_ = objections_.size() - before_quorum;
    check_allegations();
    check_dates();
    if (!evidence_.terms.unreadable) check_values();
  }

  bool lacks_only_quorum() const { return quorum_objections_ > 0 && quorum_objections_ == objections_.size(); }

 private:
  static constexpr int64_t clock_leeway = 300;  // by which the clocks of two machines may differ

  int64_t time() const { return policy_.requirements().time.value_or(std::time(nullptr)); }

  // A trusted stamp sets the time at which a certificate is judged, unless that is later than the judge's own. One
  // that was issued just before it was used may begin a little after the stamp.
  std::optional<std::string> lapse_of(const KnownKey& key) const {
    std::optional<std::string> lapse;
    for (const StampedSignature& stamp : evidence_.stamps) {
      if (stamp.key != &key || stamp.time.earliest > time()) continue;
      lapse = key.lapse(stamp.time.latest);
      if (!lapse || !key.lapse(std::min(stamp.time.latest + clock_leeway, time()))) return std::nullopt;
    }
    return lapse ? *lapse + ", by its time stamp" : key.lapse(time());
  }

  bool was_stamped_in_time(const KnownKey& key) const {
    const std::optional<int64_t> since = policy_.revoked_since(key.id);
    return since && std::ranges::any_of(evidence_.stamps, [&](const StampedSignature& stamp) {
             return stamp.key == &key && stamp.time.latest < *since;
           });
  }

  std::optional<std::string> lapse_of(const KnownKey& key, const SignatureDates& dates) const {
    if (dates.made > time() + clock_leeway) return "is dated " + format_time(dates.made) + ", which is still to come";
    if (dates.expires && time() >= *dates.expires) return "expired at " + format_time(*dates.expires);
    if (key.lapse(dates.made)) return "is dated " + format_time(dates.made) + ", when that key was not valid";
    return std::nullopt;
  }

  // Where signatures have dates of their own, one of the key's must be in force.
  std::optional<Failure> objection_to_signatures_of(const KnownKey& key) const {
    std::optional<Failure> objection;
    for (const DatedSignature& signature : evidence_.dates) {
      if (signature.key != &key) continue;
      const std::optional<std::string> lapse = lapse_of(key, signature.dates);
      if (!lapse) return std::nullopt;
      objection = {Status::Invalid, fmt::format("the signature by the key {} {}", key.id, *lapse)};
    }
    return objection;
  }

  std::optional<Failure> objection_to_dates_of(const KnownKey& key) const {
    const std::optional<std::string> lapse = lapse_of(key);
    if (!lapse) return objection_to_signatures_of(key);
    const std::string place = key.source.empty() ? "" : " in " + input_name(key.source);
    const bool has_bare_form = !key.names.binding && policy_.file_name().empty();
    return Failure{Status::Invalid,
                   fmt::format("it is signed by the key {}, whose certificate{} {}", key.id, place, *lapse),
                   has_bare_form ? "{--at} judges at another time, and 'pqsign pubkey -p FILE' prints the bare key"
                                 : "{--at} judges at another time, and a newer certificate may last longer"};
  }

  // One line of an allowed_signers file must allow all three: the principal, the namespace and the time.
  std::optional<Failure> objection_to_use_of(const KnownKey& key) const {
    const std::span<const AllowedSigner> lines = policy_.lines_allowing(key);
    if (lines.empty()) return std::nullopt;

    const std::string file = input_name(key.source);
    const std::string& name_space = evidence_.terms.name_space;
    std::string reason = fmt::format("which {} does not give to '{}'", file, policy_.principal());
    for (const AllowedSigner& each : lines) {
      if (!each.principals.matches(policy_.principal())) continue;
      if (each.namespaces && !each.namespaces->matches(name_space)) {
        reason = fmt::format("which line {} of {} does not allow in the namespace '{}'", each.line, file, name_space);
      } else if (const std::optional<std::string> lapse = each.validity.lapse(time())) {
        reason = fmt::format("whose entry on line {} of {} {}", each.line, file, *lapse);
      } else {
        return std::nullopt;
      }
    }
    return Failure{Status::Invalid, fmt::format("it is signed by the key {}, {}", key.id, reason)};
  }

  std::optional<Failure> objection_to_certified(const KnownKey& key, const Chain& chain) const {
    if (auto objection = objection_to_chain(policy_, chain)) return objection;
    const Chain::Link& own = chain.links.front();
    if (!own.is_post_quantum) return objection_to_link(own, "has a classical key");
    std::optional<std::string> lapse = lapse_of(key);
    for (const Chain::Link& link : std::span(chain.links).subspan(1)) {
      if (!lapse && link.validity.not_before > time()) lapse = link.validity.lapse(time());
    }
    if (!lapse) return std::nullopt;
    return Failure{Status::Invalid, fmt::format("the certificate of '{}', or one above it, {}", own.subject, *lapse),
                   "{--at} judges at another time"};
  }

  // Why a valid signature by this key counts for nothing.
  std::optional<Failure> objection_to(const KnownKey& key) const {
    if (auto revocation = policy_.revocation(key.id); revocation && !was_stamped_in_time(key)) return revocation;
    if (auto misuse = objection_to_use_of(key)) return misuse;
    if (policy_.trusted().holds(key)) return objection_to_dates_of(key);
    if (const Chain* chain = policy_.chains() != nullptr ? policy_.chains()->chain_of(key) : nullptr) {
      return objection_to_certified(key, *chain);
    }
    if (policy_.trusts_own_keys()) return std::nullopt;
    return Failure{Status::Invalid, fmt::format("the key {} is not trusted", key.id)};
  }

  void count_signers() {
    for (const KnownKey* key : evidence_.signers) {
      if (std::optional<Failure> objection = objection_to(*key)) {
        discounted_.push_back(std::move(*objection));
        discounted_keys_.push_back(key);
      } else if (std::ranges::count(signers_, key) == 0) {
        signers_.push_back(key);
      }
    }
    if (signers_.size() > 1) std::ranges::sort(signers_, {}, &KnownKey::index);
    if (!policy_.file_name().empty()) name_signers();
  }

  bool has_counted(std::string_view name) const { return std::ranges::count(names_, name) > 0; }

  // A signer who has a post-quantum key counts only through one.
  void name_signers() {
    for (const KnownKey* key : signers_) {
      const Policy::NamedSigner* signer = policy_.signer_of(*key);
      if (signer == nullptr || has_counted(signer->name)) continue;
      if (key->algorithm().post_quantum || !signer->has_post_quantum_key) names_.push_back(signer->name);
    }

    std::erase_if(signers_, [this](const KnownKey* key) {
      const Policy::NamedSigner* signer = policy_.signer_of(*key);
      if (signer == nullptr || has_counted(signer->name)) return false;
      discounted_.push_back({Status::Invalid, signer->name + " has a post-quantum key, and so must sign with one"});
      discounted_keys_.push_back(key);
      return true;
    });
  }

  // Adds why each other signature did not count.
  void explain(Failure& failure) const {
    for (const std::span<const Failure> reasons : {std::span<const Failure>(discounted_), evidence_.untried}) {
      for (const Failure& each : reasons) {
        if (failure.reason.empty()) {
          failure = each;
        } else if (failure.reason.find(each.reason) == npos) {
          failure.reason += "; " + each.reason;
        }
      }
    }
  }

  void object_to_having_none() {
    Failure& failure = objections_.emplace_back(Failure{Status::Invalid});
    if (evidence_.tried_in_vain || (discounted_.empty() && evidence_.untried.empty())) {
      failure = {Status::Invalid, std::string(evidence_.envelope.mismatch), evidence_.envelope.mismatch_hint};
    }
    explain(failure);
  }

  void object_to_signers(std::string reason) {
    const char* hint = evidence_.envelope.is_bare ? "" : "'pqsign inspect' shows which keys claim to have signed";
    objections_.push_back({Status::Invalid, std::move(reason), hint});
    if (objections_.size() == 1) explain(objections_.front());
  }

  bool needs_quorum() const {
    const Requirements::Quorum quorum = policy_.requirements().quorum;
    if (quorum != Requirements::Quorum::UnlessOwnKeys) return quorum == Requirements::Quorum::Needed;
    return std::ranges::none_of(signers_, [this](const KnownKey* key) { return policy_.is_of_this_job(*key); });
  }

  // The subkeys of one key have one vote.
  size_t count_owners() const {
    return std::ranges::count_if(signers_, [this](const KnownKey* key) {
      return *std::ranges::find(signers_, key->owner(), &KnownKey::owner) == key;
    });
  }

  void check_votes() {
    const bool are_named = !policy_.file_name().empty();
    const size_t votes = are_named ? names_.size() : count_owners();
    if (const unsigned threshold = policy_.requirements().threshold; votes < threshold) {
      object_to_signers(fmt::format("{} signed it, and the threshold is {}",
                                    counted(votes, are_named ? "trusted signer" : "trusted key"), threshold));
    }
    for (const Policy::NamedSigner* signer : policy_.required_signers()) {
      if (has_counted(signer->name)) continue;
      const auto is_theirs = [&](const KnownKey* key) { return policy_.signer_of(*key) == signer; };
      object_to_signers(fmt::format(
          "the required signer {} has {}", signer->name,
          std::ranges::any_of(discounted_keys_, is_theirs) ? "no signature on it that counts" : "not signed it"));
    }
  }

  void check_quorum() {
    if (needs_quorum()) check_votes();

    const auto is_post_quantum = [](const KnownKey* key) { return key->algorithm().post_quantum; };
    if (policy_.needs_post_quantum() && std::ranges::none_of(signers_, is_post_quantum)) {
      object_to_signers("no trusted post-quantum key has signed it");
    }

    for (const std::string& required : policy_.required()) {
      const auto meets_it = [&](const KnownKey& key) { return key.id == required || key.owner() == required; };
      if (std::ranges::any_of(signers_, [&](const KnownKey* key) { return meets_it(*key); })) continue;
      object_to_signers(fmt::format("the required key {} {}", required,
                                    policy_.revocation(required) ? "is revoked"
                                    : std::ranges::any_of(policy_.trusted().keys(), meets_it)
                                        ? "has not signed it"
                                        : "is not among the trusted keys"));
    }
  }

  void check_allegations() {
    if (evidence_.envelope.every_claim_counts && evidence_.tried_in_vain) {
      objections_.push_back({Status::Invalid, "it also has a signature that names a trusted key and does not match",
                             "an older signature file may lie beside the newer one; remove it"});
    }
    for (const KnownKey* key : evidence_.alleged) {
      if (std::ranges::count(evidence_.signers, key) > 0) continue;
      objections_.push_back({Status::Invalid,
                             fmt::format("the signature that claims to be by the key {} does not match", key->id),
                             evidence_.envelope.mismatch_hint});
    }
  }

  void check_dates() {
    if (const std::optional<int64_t> expires = policy_.file_expires(); expires && time() >= *expires) {
      objections_.push_back({Status::Invalid,
                             fmt::format("the trust file {} expired at {}", policy_.file_name(), format_time(*expires)),
                             "'pqsign trust update' takes its successor"});
    }

    const Terms& terms = evidence_.terms;
    if (terms.expires && time() >= *terms.expires) {
      objections_.push_back({Status::Invalid, "it expired at " + format_time(*terms.expires)});
    }
    if (terms.not_before && time() < *terms.not_before) {
      objections_.push_back({Status::Invalid, "it is not valid until " + format_time(*terms.not_before)});
    }
  }

  void check_values() {
    const Meta& values = evidence_.terms.values;
    for (const auto& [name, value] : policy_.requirements().values) {
      const auto found = values.find(name);
      if (found != values.end() && found->second == value) continue;
      const std::string actual = found == values.end() ? (name.starts_with('/') ? "no string at " : "no ") + name
                                                       : fmt::format("{}={}", name, found->second);
      objections_.push_back({Status::Invalid, fmt::format("{}={} is required, but it has {}", name, value, actual)});
    }
  }

  const Policy& policy_;
  const Evidence& evidence_;
  KeyList& signers_;
  std::vector<Failure>& objections_;
  std::vector<std::string_view>& names_;
  KeyList& discounted_keys_;
  std::vector<Failure> discounted_;
  size_t quorum_objections_ = 0;
};

}  // namespace

void judge(const Policy& policy, const Evidence& evidence, Judgement& judgement) {
  Hearing hearing(policy, evidence, judgement);
  hearing.run();
  const auto is_revoked = [&](const KnownKey* key) { return policy.revocation(key->id).has_value(); };
  const bool has_revoked_signer =
      !judgement.accepted() && (evidence.names_revoked_key || std::ranges::any_of(evidence.signers, is_revoked));
  judgement.is_by_revoked_key = has_revoked_signer && judgement.signers.empty();
  judgement.lost_quorum = has_revoked_signer && hearing.lacks_only_quorum();
}

std::vector<Failure> foreseen_objections(const Policy& policy, const Envelope& envelope, const Keyring& keys,
                                         const Terms& terms) {
  KeyList signers;
  for (const KnownKey& key : keys.keys()) {
    const KnownKey* trusted = policy.trusted().find(key.id);
    signers.push_back(trusted != nullptr ? trusted : &key);
  }
  Judgement judgement;
  judge(policy, {.envelope = envelope, .signers = signers, .terms = terms}, judgement);
  return std::move(judgement.objections);
}

std::optional<Failure> judge_certificate(const Policy& policy, const Chain& chain) {
  if (auto objection = objection_to_chain(policy, chain)) return objection;
  const int64_t time = policy.requirements().time.value_or(std::time(nullptr));
  for (const Chain::Link& link : chain.links) {
    if (const auto lapse = link.validity.lapse(time)) return objection_to_link(link, *lapse);
  }
  return std::nullopt;
}

}  // namespace pqsign
