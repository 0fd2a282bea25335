// Which keys of a certificate may sign, and when, by its own signatures. There is no web of trust: a signature by any
// other key is passed over. Where programs differ on what a certificate means, this takes the strictest reading.
#include <map>
#include <set>

#include "formats/envelopes/openpgp/key_packet.h"
#include "formats/envelopes/openpgp/signature.h"

namespace pqsign::openpgp {
namespace {

// Each signature may have to be tried with each user id or subkey.
constexpr size_t most_parts = 64;
constexpr size_t most_own_signatures = 1024;
constexpr size_t longest_read_user_id = size_t{8} << 10;
constexpr int64_t never = std::numeric_limits<int64_t>::max();

// What one genuine signature says of a key. Of those that have been made, the newest decides, even if it is unsound.
struct Statement {
  int64_t made;
  int64_t from;   // it lets the key be used from then,
  int64_t until;  // and before then
  std::optional<uint8_t> flags;

  bool allows(int64_t moment) const { return from <= moment && moment < until; }
};

using Statements = std::vector<Statement>;

// There may be several, made in one second.
Statements in_force(const Statements& all, int64_t moment) {
  Statements newest;
  for (const Statement& each : all) {
    if (each.made > moment || (!newest.empty() && each.made < newest.front().made)) continue;
    if (!newest.empty() && each.made > newest.front().made) newest.clear();
    newest.push_back(each);
  }
  return newest;
}

bool all_allow(const Statements& statements, int64_t moment) {
  return !statements.empty() &&
         std::ranges::all_of(statements, [&](const Statement& each) { return each.allows(moment); });
}

bool lets_sign(const Statements& statements) {
  const auto grants = [](const Statement& each) { return (each.flags.value_or(0) & may_sign) != 0; };
  const auto denies = [&](const Statement& each) { return each.flags && !grants(each); };
  return std::ranges::any_of(statements, grants) && std::ranges::none_of(statements, denies);
}

struct BoundKey {
  KeyPacket packet;
  const Algorithm* algorithm;
  Bytes hashed;  // what its signatures cover
  Statements statements;
  bool is_revoked = false;
  std::vector<Validity> periods;

  void allow(int64_t from, int64_t until) {
    const int64_t last = until == never ? never : until - 1;
    if (!periods.empty() && periods.back().not_after == from - 1) return void(periods.back().not_after = last);
    periods.push_back({from, last});
  }
};

struct UserId {
  std::string_view text;
  Bytes hashed;
  Statements certifications;
  std::vector<int64_t> revocations;

  bool is_revoked(int64_t certified, int64_t moment) const {
    return std::ranges::any_of(revocations, [&](int64_t made) { return certified <= made && made <= moment; });
  }
};

void check_limit(size_t count, size_t limit, std::string_view what) {
  if (count > limit) throw KeyError(fmt::format("the OpenPGP key is past the limit of {} {}", limit, what));
}

class BindingReader {
 public:
  BindingReader(Algorithms algorithms, const Verifies& verifies) : algorithms_(algorithms), verifies_(verifies) {}

  BoundKeys read(ByteView packets) {
    const std::vector<Packet> all = split_packets(packets, a_key);
    id_ = transferable_ids(packets).front();
    if (!is_primary(all.front().tag)) return {.id = id_};

    for (const Packet& packet : all) add_part(packet);
    for (const Packet& packet : all) {
      if (packet.tag == Tag::Signature) add_signature(packet.body);
    }
    find_periods();
    return result(std::make_shared<const std::string>(public_file_of(packets)));
  }

 private:
  BoundKey& primary() { return keys_.front(); }
  std::span<BoundKey> subkeys() { return std::span(keys_).subspan(1); }

  void add_part(const Packet& packet) {
    const ByteView before = keys_.empty() ? ByteView() : primary().hashed;
    if (packet.tag == Tag::UserId) {
      check_limit(packet.body.size(), longest_read_user_id, "bytes in a user id");
      user_ids_.push_back({as_text(packet.body), joined(before, hashed_form_of_user_id(packet.body))});
      check_limit(user_ids_.size(), most_parts, "user ids");
    }

    const std::optional<KeyPacket> key = read_key_packet(packet);
    const Algorithm* algorithm = key ? find_algorithm(algorithms_, algorithm_name(key->algorithm)) : nullptr;
    if (keys_.empty() && algorithm == nullptr) throw KeyError("the OpenPGP key's algorithm is not in this catalogue");
    if (algorithm == nullptr) return;
    if (key->material.size() != algorithm->public_key_size) damaged(a_key);
    keys_.push_back({*key, algorithm, joined(before, key->hashed_form())});
    check_limit(subkeys().size(), most_parts, "post-quantum subkeys that can sign");
  }

  bool is_genuine(const Signature& signature, const BoundKey& signer, ByteView covered) {
    if (signature.digest == nullptr || signature.algorithm != signer.packet.algorithm) return false;
    if (signature.value.size() != signer.algorithm->signature_size) return false;
    hash_.begin(*signature.digest, signature.salt, Type::Binary);
    hash_.take(covered);
    const Digest digest = hash_.finish(signature.hashed);
    if (!std::ranges::equal(digest.view().first(2), signature.digest_start)) return false;
    check_limit(++verifications_, 2 * most_own_signatures, "signatures to verify");
    return verifies_({signer.algorithm, signer.packet.material}, digest.view(), signature.value);
  }

  // Wherever it stands in the file. A revocation counts whatever its date, its reason and its flaws.
  void add_signature(ByteView body) {
    const std::optional<Signature> parsed = parse_signature_if_whole(body);
    if (!parsed || !parsed->is_post_quantum() || (!parsed->issuer.empty() && parsed->issuer != id_)) return;
    check_limit(++own_signatures_, most_own_signatures, "signatures of its own");
    const Signature& signature = *parsed;
    const Type type = signature.type;
    const auto covers = [&](const Bytes& hashed) { return is_genuine(signature, primary(), hashed); };

    if (type == Type::DirectKey && covers(primary().hashed))
      primary().statements.push_back(statement_of(signature, primary()));
    if (type == Type::KeyRevocation && covers(primary().hashed)) primary().is_revoked = true;
    for (BoundKey& subkey : subkeys()) {
      if (type == Type::SubkeyBinding && covers(subkey.hashed))
        subkey.statements.push_back(binding_of(signature, subkey));
      if (type == Type::SubkeyRevocation && covers(subkey.hashed)) subkey.is_revoked = true;
    }
    const bool certifies = type >= Type::GenericCertification && type <= Type::PositiveCertification;
    for (UserId& user_id : user_ids_) {
      if (certifies && covers(user_id.hashed)) user_id.certifications.push_back(statement_of(signature, primary()));
      if (type == Type::CertificationRevocation && covers(user_id.hashed))
        user_id.revocations.push_back(signature.created);
    }
  }

  static bool is_sound(const Signature& signature, const BoundKey& signer) {
    return signature.flaw.empty() && signature.created >= signer.packet.created;
  }

  Statement statement_of(const Signature& signature, const BoundKey& key) {
    const int64_t key_expires = signature.key_lifetime == 0 ? never : key.packet.created + signature.key_lifetime;
    return {.made = signature.created,
            .from = is_sound(signature, primary()) ? std::max(signature.created, key.packet.created) : never,
            .until = std::min(signature.expires.value_or(never), key_expires),
            .flags = signature.key_flags};
  }

  // Section 5.2.1.8: without the subkey's own word, anyone could claim its signatures.
  Statement binding_of(const Signature& signature, const BoundKey& subkey) {
    Statement statement = statement_of(signature, subkey);
    for (const ByteView body : signature.embedded) {
      check_limit(++own_signatures_, most_own_signatures, "signatures of its own");
      const std::optional<Signature> back = parse_signature_if_whole(body);
      if (!back || back->type != Type::PrimaryKeyBinding || !is_sound(*back, subkey)) continue;
      if (!is_genuine(*back, subkey, subkey.hashed)) continue;
      statement.from = std::max(statement.from, back->created);
      statement.until = std::min(statement.until, back->expires.value_or(never));
      return statement;
    }
    statement.from = never;
    return statement;
  }

  // The primary key needs a direct signature, and is also held to what its user ids' certifications say. Those of a
  // revoked user id are no longer renewed, so they count only if there are no others.
  Statements on_primary(int64_t moment) {
    Statements direct = in_force(primary().statements, moment);
    if (direct.empty()) return direct;
    Statements live, revoked;
    for (const UserId& user_id : user_ids_) {
      for (const Statement& each : in_force(user_id.certifications, moment)) {
        (user_id.is_revoked(each.made, moment) ? revoked : live).push_back(each);
      }
    }
    std::ranges::copy(live.empty() ? revoked : live, std::back_inserter(direct));
    return direct;
  }

  std::set<int64_t> moments_of_change() const {
    std::set<int64_t> moments = {never};
    const auto add = [&](const Statements& statements) {
      for (const Statement& each : statements) moments.insert({each.made, each.from, each.until});
    };
    for (const BoundKey& key : keys_) add(key.statements);
    for (const UserId& user_id : user_ids_) {
      add(user_id.certifications);
      moments.insert(user_id.revocations.begin(), user_id.revocations.end());
    }
    return moments;
  }

  void find_periods() {
    const std::set<int64_t> moments = moments_of_change();
    for (auto next = moments.begin(); *next != never;) {
      const int64_t moment = *next++;
      const Statements whole = on_primary(moment);
      if (!all_allow(whole, moment)) continue;
      if (lets_sign(whole)) primary().allow(moment, *next);
      for (BoundKey& subkey : subkeys()) {
        const Statements bindings = in_force(subkey.statements, moment);
        const auto has_flags = [](const Statement& each) { return each.flags.has_value(); };
        if (all_allow(bindings, moment) && lets_sign(bindings) && std::ranges::all_of(bindings, has_flags))
          subkey.allow(moment, *next);
      }
    }
  }

  // It can revoke no key that never agreed to be its subkey.
  BoundKeys result(const std::shared_ptr<const std::string>& public_file) {
    BoundKeys bound{.id = id_, .algorithm = primary().algorithm};
    for (const UserId& user_id : user_ids_) {
      const Statements newest = in_force(user_id.certifications, never);
      if (!newest.empty() && !user_id.is_revoked(newest.front().made, never)) bound.user_ids.emplace_back(user_id.text);
    }

    const bool is_revoked = primary().is_revoked;
    if (is_revoked) bound.revoked.push_back(id_);
    std::ranges::stable_sort(keys_, {}, [](const BoundKey& key) { return key.packet.created; });
    for (auto key = keys_.rbegin(); key != keys_.rend(); ++key) {
      if (key->periods.empty()) continue;
      const auto binding = std::make_shared<const Binding>(Binding{key->packet.fingerprint(), id_, public_file});
      if ((is_revoked || key->is_revoked) && binding->id != id_) bound.revoked.push_back(binding->id);
      const Bytes material = joined(key->packet.material, {});
      for (auto period = key->periods.rbegin(); period != key->periods.rend(); ++period) {
        bound.keys.push_back({key->algorithm, material, *period, {.binding = binding}});
      }
    }
    return bound;
  }

  const Algorithms algorithms_;
  const Verifies& verifies_;
  std::string id_;
  std::vector<BoundKey> keys_;  // the primary one first
  std::vector<UserId> user_ids_;
  size_t own_signatures_ = 0;
  size_t verifications_ = 0;
  SignatureHash hash_;
};

}  // namespace
}  // namespace pqsign::openpgp

namespace pqsign {

BoundKeys bound_keys(Algorithms algorithms, ByteView packets, const Verifies& verifies) {
  const Bytes once_each = merge_transferable({&packets, 1});
  return openpgp::BindingReader(algorithms, verifies).read(once_each);
}

}  // namespace pqsign
