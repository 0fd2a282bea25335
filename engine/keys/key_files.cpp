#include "engine/keys/key_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "engine/device/key_derivation.h"
#include "engine/keys/issuers.h"
#include "engine/keys/passphrase.h"
#include "engine/keys/signature_check.h"

namespace pqsign {
namespace {

void tell_of(const Environment& environment, const KnownKey* added) {
  if (added == nullptr) return;
  environment.listener.detail(fmt::format("{}: {} key {}", added->source, added->algorithm().name, added->id));
}

Error in_file(const std::string& file, const Error& error) {
  return {error.code(), input_name(file) + ": " + error.what(), error.hint()};
}

// Adds the private keys of one file to a ring.
class PrivateKeyFile {
 public:
  PrivateKeyFile(const Environment& environment, Devices& devices, const std::string& source, Keyring& ring)
      : environment_(environment), devices_(devices), source_(source), ring_(ring) {}

  void add_all(ByteView file, KeyUse use, Passphrase& passphrase) {
    for (KeyMember& member : private_members(read_key_members(environment_.algorithms, file), use)) {
      if (member.is_transferable()) {
        passphrase.open_one_of_several(source_, [&] { add_transferable(member.der, use, passphrase); });
        continue;
      }
      if (member.kind == KeyKind::Encrypted) {
        member.der = passphrase.decrypt(environment_.algorithms, member, source_);
      }
      const PrivateKeyParts parts = decode_private_key(environment_.algorithms, member.der);
      check_use(*parts.algorithm, use);
      add(parts, member.names);
    }
    expand_seeds();
  }

 private:
  static constexpr size_t seeds_at_once = 256;

  // A run of keys that are seeds of one algorithm is expanded as one batch. A form that names its key is never one.
  void add(const PrivateKeyParts& parts, const KeyNames& names) {
    const bool seed_alone = parts.expanded.empty() && parts.public_key.empty();
    if (!seed_alone || parts.algorithm != seeds_algorithm_ || seeds_.size() >= seeds_at_once * parts.seed.size()) {
      expand_seeds();
    }

    if (seed_alone) {
      seeds_algorithm_ = parts.algorithm;
      append(seeds_, parts.seed);
    } else {
      Key key = complete_key(devices_, *parts.algorithm, parts.seed, parts.expanded, parts.public_key);
      tell_of(environment_, ring_.add(std::move(key), source_, names));
    }
  }

  // Its public halves are in the clear, and are all that is wanted for any other use.
  void add_transferable(ByteView packets, KeyUse use, Passphrase& passphrase) {
    expand_seeds();
    if (use == KeyUse::Signatures) {
      const auto passphrases = [&] { return passphrase.to_open(source_); };
      return tell_of(environment_, add_signing_key(environment_, devices_, packets, passphrases, source_, ring_));
    }
    const BoundKeys bound = bound_keys(environment_.algorithms, packets, signature_check(environment_));
    if (bound.keys.empty()) throw binds_no_key(bound);
    for (const ListedKey& key : bound.keys) {
      check_use(*key.algorithm, use);
      ring_.add(make_key(*key.algorithm, key.key), source_, key.names, key.validity);
    }
  }

  void expand_seeds() {
    if (seeds_.empty()) return;
    for (Key& key : keys_from_seeds(devices_, *seeds_algorithm_, seeds_)) {
      tell_of(environment_, ring_.add(std::move(key), source_));
    }
    seeds_.clear();
  }

  const Environment& environment_;
  Devices& devices_;
  const std::string& source_;
  Keyring& ring_;
  const Algorithm* seeds_algorithm_ = nullptr;
  SecretBytes seeds_;
};

}  // namespace

void refuse_if_lapsed(const KnownKey& key) {
  const std::optional<std::string> lapse = key.lapse(std::time(nullptr));
  if (!lapse) return;
  throw KeyError("the certificate " + *lapse, key.names.binding ? "a newer copy of it may last longer" : take_bare_key);
}

Keyring load_private_keys(const Environment& environment, Devices& devices, const PrivateKeySources& keys, KeyUse use) {
  if (keys.sources.empty()) throw RequestError("there is no private key");
  Passphrase passphrase(keys.passphrase, environment.listener);
  Keyring ring;
  for (const std::string& source : expand_sources(keys.sources, {private_key_extension})) {
    const SecretBytes file = read_key_source(source);
    concerning(input_name(source),
               [&] { PrivateKeyFile(environment, devices, source, ring).add_all(file, use, passphrase); });
  }
  return ring;
}

ListedKeys load_key_list(const Environment& environment, const std::string& file, ListRole role, KeyUse use) {
  return read_key_list(environment, file, read_key_source(file), role, use);
}

ListedKeys read_key_list(const Environment& environment, const std::string& file, ByteView text, ListRole role,
                         KeyUse use) {
  ListedKeys list = concerning(input_name(file), [&] {
    const KeyMembers members = read_key_members(environment.algorithms, text, role);
    return list_keys(environment.algorithms, members, role, use, issuer_check(environment));
  });
  for (Error& reason : list.passed_over) reason = in_file(file, reason);
  return list;
}

std::optional<Error> grant(GrantedKeys& granted, const TransferablePool::Member& member, KeysTaken taken) {
  granted.any_post_quantum = true;
  const std::string where = input_name(member.source) + (member.is_merged ? " or a copy of it" : "");
  for (const std::string& id : member.bound.revoked) granted.revoked.emplace(id, where);
  if (member.bound.keys.empty()) return binds_no_key(member.bound);
  for (const ListedKey& key : member.bound.keys) {
    if (std::optional<Error> refusal = refusal_of_key(*key.algorithm, taken)) return refusal;
    granted.ring.add(make_key(*key.algorithm, key.key), member.source, key.names, key.validity);
  }
  return std::nullopt;
}

GrantedKeys load_granted_keys(const Environment& environment, const Sources& sources, KeyUse use, KeysTaken taken,
                              std::span<const Bytes> other_copies) {
  GrantedKeys granted;
  TransferablePool pool;
  std::vector<Error> passed_over;
  for (const std::string& file : expand_sources(sources, {public_key_extension})) {
    ListedKeys list = load_key_list(environment, file, ListRole::Grants, use);
    for (Bytes& packets : list.transferable) pool.add(std::move(packets), file);
    for (const ListedKey& key : list.keys) {
      granted.any_post_quantum = granted.any_post_quantum || key.algorithm->post_quantum;
      if (const auto refusal = refusal_of_key(*key.algorithm, taken)) {
        passed_over.push_back(in_file(file, *refusal));
        continue;
      }
      tell_of(environment, granted.ring.add(make_key(*key.algorithm, key.key), file, key.names, key.validity));
    }
    granted.any_post_quantum = granted.any_post_quantum || list.passed_over_post_quantum;
    passed_over.insert(passed_over.end(), list.passed_over.begin(), list.passed_over.end());
  }
  pool.update(other_copies);
  for (const TransferablePool::Member& member : pool.resolve(environment)) {
    if (const auto refusal = grant(granted, member, taken)) passed_over.push_back(in_file(member.source, *refusal));
  }

  if (!passed_over.empty() && (use == KeyUse::Kem || granted.ring.keys().empty())) throw Error(passed_over.front());
  if (use == KeyUse::Kem) {
    for (const KnownKey& key : granted.ring.keys()) concerning(input_name(key.source), [&] { refuse_if_lapsed(key); });
  }
  for (const Error& reason : passed_over) {
    environment.listener.warning(fmt::format("{}; it is passed over", reason.what()), {});
  }
  return granted;
}

Keyring load_public_keys(const Environment& environment, const Sources& sources, KeyUse use) {
  return load_granted_keys(environment, sources, use, {ClassicalKeys::Accepted, std::nullopt}).ring;
}

RequiredKeys load_required_keys(const Environment& environment, const Sources& sources) {
  std::vector<Bytes> transferable;
  std::set<std::string> ids;
  for (const std::string& source : sources) {
    size_t named = 0;
    for (const std::string& file : every_file_of(source)) {
      const ListedKeys list = load_key_list(environment, file, ListRole::Requires);
      for (const ListedKey& key : list.keys) ids.insert(key_id({key.algorithm, key.key}));
      ids.insert(list.ids.begin(), list.ids.end());
      transferable.insert(transferable.end(), list.transferable.begin(), list.transferable.end());
      named += list.keys.size() + list.ids.size();
    }
    if (named == 0) throw KeyError(input_name(source) + " names no key, and so would require nothing");
  }
  return {{ids.begin(), ids.end()}, std::move(transferable)};
}

}  // namespace pqsign
