#include "formats/keys/key_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "engine/core/scheme/key.h"
#include "formats/keys/oid.h"
#include "formats/keys/openssh.h"
#include "formats/keys/transferable.h"
#include "formats/text/text.h"

namespace pqsign {
namespace key_list {
namespace {

const char* const give_public_half = "give NAME.pub; 'pqsign pubkey -k NAME.key' prints it";

std::optional<Error> wrong_use(const Algorithm& algorithm, KeyUse use) {
  if (use == KeyUse::Signatures && !algorithm.signs()) {
    return KeyError(fmt::format("it holds an {} key, which encapsulates secrets and does not sign", algorithm.name),
                    "that key is for 'pqsign kem'; 'pqsign keygen' makes a signing key");
  }
  if (use == KeyUse::Kem && !algorithm.encapsulates()) {
    return KeyError(fmt::format("it holds a signing key ({}), not a KEM key", algorithm.name),
                    "'pqsign keygen --alg ml-kem-768' makes one");
  }
  return std::nullopt;
}

std::optional<Error> wrong_purpose(const KeyPurposes& purposes, KeyUse use) {
  if (use == KeyUse::Any || (use == KeyUse::Signatures ? purposes.verify : purposes.encapsulate)) return std::nullopt;
  const char* wanted = use == KeyUse::Kem ? "encapsulation" : purposes.sign ? "verifying" : "signatures";
  return KeyError(fmt::format("by {}, the key is not for {}", purposes.stated_by, wanted), take_bare_key);
}

Unusable::Kind kind_of(const Algorithm& algorithm) {
  return algorithm.post_quantum ? Unusable::Kind::PostQuantum : Unusable::Kind::Other;
}

class Lister {
 public:
  Lister(Algorithms algorithms, ListRole role, KeyUse use) : algorithms_(algorithms), role_(role), use_(use) {}

  ListedKeys list(const KeyMembers& members, const HasSigned& has_signed) {
    const std::vector<Certificate> certificates = certificates_among(members);
    const std::vector<bool> counts =
        role_ == ListRole::Revokes ? std::vector(certificates.size(), true) : leaves_among(certificates, has_signed);

    size_t next_certificate = 0;
    for (const KeyMember& member : members) {
      line_ = members.size() > 1 ? member.line : 0;
      try {
        if (member.kind != KeyKind::Certificate) {
          add(member);
        } else if (const size_t index = next_certificate++; counts[index]) {
          add(certificates[index]);
        }
      } catch (const Error& error) {
        throw placed(error);
      }
    }
    return std::move(list_);
  }

 private:
  Error placed(const Error& error) const {
    return line_ == 0 ? error : Error(error.code(), fmt::format("line {}: {}", line_, error.what()), error.hint());
  }

  void add(const KeyMember& member) {
    if (member.unusable) return pass_over(*member.unusable);
    if (member.is_transferable()) return add_transferable(member);
    if (member.is_private()) return add_private(member);
    if (member.kind == KeyKind::Public) return add_public(member.der, member.purposes, {}, member.names);
    if (role_ != ListRole::Grants) return list_.ids.push_back(to_hex(member.der));
    pass_over({Unusable::Kind::Other, KeyError("it is a key id, and not the key itself")});
  }

  void add(const Certificate& certificate) {
    const size_t earlier = list_.keys.size();
    add_public(certificate.fields.public_key_info, certificate.purposes, certificate.validity, {});
    if (list_.keys.size() > earlier) append(list_.keys.back().certificate, certificate.fields.whole);
  }

  // Revoking one revokes its subkeys, and any of those can meet a requirement for it.
  void add_transferable(const KeyMember& member) {
    const std::vector<std::string> ids = transferable_ids(member.der);
    if (role_ == ListRole::Revokes) return void(list_.ids.insert(list_.ids.end(), ids.begin(), ids.end()));
    if (member.is_private()) {
      return pass_over(
          {Unusable::Kind::PostQuantum, KeyError("it holds a private key, not a public one", give_public_half)});
    }
    if (role_ == ListRole::Requires) list_.ids.push_back(ids.front());
    if (use_ == KeyUse::Kem) throw KeyError("it holds an OpenPGP key, which pqsign uses only for signatures");
    list_.transferable.emplace_back(member.der.begin(), member.der.end());
  }

  void add_public(ByteView der, const KeyPurposes& purposes, const Validity& validity, const KeyNames& names) {
    if (const auto unusable = unusable_algorithm(algorithms_, der)) {
      list_.passed_over_ids.push_back(key_id_of_der(der));
      return pass_over(*unusable);
    }
    const PublicKeyView view = decode_public_key(algorithms_, der);
    const Algorithm& algorithm = *view.algorithm;

    if (role_ != ListRole::Revokes) {
      std::optional<Error> wrong = wrong_use(algorithm, use_);
      if (!wrong && role_ == ListRole::Grants) wrong = wrong_purpose(purposes, use_);
      if (wrong) return pass_over({kind_of(algorithm), *wrong});
    }
    if (use_ != KeyUse::Kem) check_public_key(algorithm, view.key);  // encapsulation goes on with the other keys
    list_.keys.push_back({&algorithm, {view.key.begin(), view.key.end()}, validity, names});
  }

  void add_private(const KeyMember& member) {
    if (member.kind == KeyKind::Encrypted) {
      const Algorithm* known = algorithm_of_ssh_type(algorithms_, member.names.ssh_type);
      return pass_over({known != nullptr ? kind_of(*known) : Unusable::Kind::Other,
                        KeyError("it holds an encrypted private key", give_public_half)});
    }
    if (const auto unusable = unusable_algorithm(algorithms_, member.der)) return pass_over(*unusable);
    if (role_ == ListRole::Revokes) return list_.private_keys.push_back(member.der);
    pass_over({kind_of(*decode_private_key(algorithms_, member.der).algorithm),
               KeyError("it holds a private key, not a public one", give_public_half)});
  }

  void pass_over(const Unusable& member) {
    const bool harmless = role_ == ListRole::Revokes && member.kind == Unusable::Kind::Classical;
    if (role_ != ListRole::Grants && !harmless) throw Error(member.reason);
    list_.passed_over.push_back(placed(member.reason));
    if (member.kind == Unusable::Kind::PostQuantum) list_.passed_over_post_quantum = true;
  }

  const Algorithms algorithms_;
  const ListRole role_;
  const KeyUse use_;
  size_t line_ = 0;  // of the member in hand; 0 if it is the only one
  ListedKeys list_;
};

[[noreturn]] void refuse_for_want_of_private_key(const KeyMember& first) {
  if (first.unusable) throw Error(first.unusable->reason);
  throw KeyError(first.kind == KeyKind::Certificate ? "it holds a certificate, with a public key but no private one"
                                                    : "it holds a public key, not a private one",
                 "give the private key, NAME.key, that 'pqsign keygen' wrote");
}

// The copy would be dropped, and with it a revocation.
void refuse_newer_copies(const KeyMembers& members) {
  std::multimap<std::string, const KeyMember*> copies;
  for (const KeyMember& member : members) {
    if (member.is_transferable() && !member.unusable) copies.emplace(transferable_ids(member.der).front(), &member);
  }
  for (const auto& [id, member] : copies) {
    if (!member->is_private() || copies.count(id) == 1) continue;
    std::vector<ByteView> all;
    for (auto [copy, end] = copies.equal_range(id); copy != end; ++copy) all.emplace_back(copy->second->der);
    if (merge_transferable(all).size() == merge_transferable(std::array{ByteView(member->der)}).size()) continue;
    throw KeyError(fmt::format("it holds a revocation or a newer copy of the key {}, apart from the private key", id),
                   "merge the two with the key's own program");
  }
}

}  // namespace
}  // namespace key_list

void check_use(const Algorithm& algorithm, KeyUse use) {
  if (const std::optional<Error> wrong = key_list::wrong_use(algorithm, use)) throw Error(*wrong);
}

ListedKeys list_keys(Algorithms algorithms, const KeyMembers& members, ListRole role, KeyUse use,
                     const HasSigned& has_signed) {
  const auto is_secret = [](const KeyMember& member) { return member.is_private() && !member.unusable; };
  if (role == ListRole::Grants && std::ranges::all_of(members, is_secret)) {
    throw KeyError("it holds a private key, not a public one", key_list::give_public_half);
  }
  return key_list::Lister(algorithms, role, use).list(members, has_signed);
}

KeyMembers private_members(KeyMembers members, KeyUse use) {
  // A JWK Set often serves several programs, each of which takes the keys that it knows.
  const auto is_wanted = [](const KeyMember& each) { return each.is_private() && !(each.unusable && each.in_jwk_set); };
  if (std::ranges::none_of(members, is_wanted)) key_list::refuse_for_want_of_private_key(members.front());
  key_list::refuse_newer_copies(members);
  std::erase_if(members, std::not_fn(is_wanted));

  for (const KeyMember& member : members) {
    if (member.unusable) throw Error(member.unusable->reason);
    if (use != KeyUse::Signatures || member.purposes.sign) continue;
    throw KeyError(fmt::format("by {}, the key is not for {}", member.purposes.stated_by,
                               member.purposes.verify ? "signing" : "signatures"));
  }
  return members;
}

std::vector<Certificate> certificates_among(const KeyMembers& members) {
  std::vector<Certificate> certificates;
  for (const KeyMember& member : members) {
    if (member.kind != KeyKind::Certificate) continue;
    const auto read = [&] { return read_certificate(member.der); };
    certificates.push_back(members.size() > 1 ? concerning(fmt::format("line {}", member.line), read) : read());
  }
  return certificates;
}

}  // namespace pqsign
