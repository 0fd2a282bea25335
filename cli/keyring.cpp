#include "cli/keyring.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/log.h"
#include "cli/process.h"
#include "engine/core/signature.h"
#include "engine/device/key_derivation.h"
#include "engine/schemes/table.h"
#include "formats/envelopes/signature_file.h"
#include "formats/keys/keys.h"
#include "formats/keys/pem.h"

namespace pqsign {
namespace {

bool is_private(const KeyObject& object) {
  return object.kind == KeyKind::Private || object.kind == KeyKind::Encrypted;
}

std::string shown(std::string_view key_id) { return std::string(key_id.substr(0, 64)); }

std::optional<Failure> other_alg(std::optional<std::string_view> alg, const Algorithm& algorithm) {
  if (!alg || find_algorithm(builtin_algorithms(), *alg) == &algorithm) return std::nullopt;
  return Failure{Status::Invalid, fmt::format("the alg is '{}', but the key is {}", shown(*alg), algorithm.name)};
}

void check_use(const Algorithm& algorithm, KeyUse use) {
  if (use == KeyUse::Signatures && !algorithm.signs()) {
    throw RequestError(fmt::format("it holds an {} key, which encapsulates secrets and does not sign", algorithm.name),
                       "that key is for 'pqsign kem'; 'pqsign keygen' makes a signing key");
  }
  if (use == KeyUse::Kem && !algorithm.encapsulates()) {
    throw RequestError(fmt::format("it holds a signing key ({}), not a KEM key", algorithm.name),
                       "'pqsign keygen --alg ml-kem-768' makes one");
  }
}

// Calls `action(source, objects)` for each file, and puts the source's name before any error.
template <class Action>
void for_each_file(const std::vector<std::string>& sources, std::string_view extension, Action action) {
  for (const std::string& source : expand_sources(sources, extension)) {
    SecretBytes text = read_source(source, largest_key_file, largest_key_stream);
    concerning(input_name(source), [&] { action(source, read_key_objects(builtin_algorithms(), std::move(text))); });
  }
}

}  // namespace

Keyring Keyring::of_private_keys(const KeyOptions& options, KeyUse use) {
  forbid_core_dumps();
  Keyring ring;
  Passphrase passphrase(options.passphrase);
  Devices devices({.names = "cpu"}, log::warning);
  for_each_file(options.sources, ".key", [&](const std::string& source, std::vector<KeyObject> objects) {
    if (std::ranges::none_of(objects, is_private)) {
      throw RequestError(objects[0].kind == KeyKind::Public
                             ? "it holds a public key, not a private one"
                             : "it holds a certificate, with a public key but no private one",
                         "give --key the private key, NAME.key, that 'pqsign keygen' wrote");
    }
    const Algorithm* algorithm = nullptr;
    SecretBytes seeds;  // of a run of keys of that algorithm
    const auto add_seeds = [&] {
      for (Key& key : seeds.empty() ? std::vector<Key>() : keys_from_seeds(devices, *algorithm, seeds))
        ring.add(std::move(key), source);
      seeds.clear();
    };
    for (KeyObject& object : objects) {
      if (!is_private(object)) continue;
      if (object.kind == KeyKind::Encrypted) object.der = decrypt_private_key(object.der, {&passphrase.get(source), 1});
      const PrivateKeyParts parts = decode_private_key(builtin_algorithms(), object.der);
      check_use(*parts.algorithm, use);
      const bool seed_alone = parts.expanded.empty() && parts.public_key.empty();
      if (parts.algorithm != algorithm || !seed_alone || seeds.size() >= 256 * parts.seed.size()) add_seeds();
      algorithm = parts.algorithm;
      if (seed_alone) {
        append(seeds, parts.seed);
      } else {
        ring.add(complete_key(devices, *algorithm, parts.seed, parts.expanded, parts.public_key), source);
      }
    }
    add_seeds();
  });
  return ring;
}

Keyring Keyring::of_public_keys(const std::vector<std::string>& sources, KeyUse use) {
  Keyring ring;
  for_each_file(sources, ".pub", [&](const std::string& source, const std::vector<KeyObject>& objects) {
    if (std::ranges::all_of(objects, is_private)) {
      throw RequestError("it holds a private key, not a public one",
                         "give NAME.pub; 'pqsign pubkey -k NAME.key' prints it");
    }
    const auto add = [&](ByteView der) {
      const PublicKeyView view = decode_public_key(builtin_algorithms(), der);
      check_use(*view.algorithm, use);
      if (use != KeyUse::Kem) check_public_key(*view.algorithm, view.key);  // kem goes on with the other keys
      ring.add(make_key(*view.algorithm, view.key), source);
    };
    const auto certificate = std::ranges::find(objects, KeyKind::Certificate, &KeyObject::kind);
    if (certificate != objects.end()) {
      add(public_key_of_certificate(certificate->der));
      log::warning(source + ": using the first certificate's key alone; its dates, usage and chain are not checked");
      return;
    }
    for (const KeyObject& object : objects) {
      if (object.kind == KeyKind::Public) add(object.der);
    }
  });
  return ring;
}

void Keyring::add(Key key, const std::string& source) {
  std::string id = key_id({key.algorithm, key.public_key});
  if (find(id) != nullptr) return;
  log::detail(fmt::format("{}: {} key {}", source, key.algorithm->name, id));
  const KnownKey& added = keys_.emplace_back(KnownKey{std::move(key), std::move(id)});
  by_id_.emplace(added.id, &added);
}

const KnownKey* Keyring::find(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

std::string Keyring::algorithm_names() const {
  std::string names;
  for (const Algorithm* row : builtin_algorithms()) {
    const Algorithm& algorithm = *row;
    if (std::ranges::none_of(keys_, [&](const KnownKey& key) { return &key.algorithm() == &algorithm; })) continue;
    names.append(names.empty() ? "" : ",").append(algorithm.name);
  }
  return names;
}

const KnownKey& Keyring::signer(std::optional<std::string_view> key_id) const {
  if (!key_id && keys_.size() == 1) return keys_.front();
  const char* hint = "'pqsign inspect KEY' shows a key's id";
  if (!key_id) throw RequestError("there are several keys, and no key_id to choose one", hint);
  const KnownKey* key = find(*key_id);
  if (key == nullptr)
    throw RequestError(fmt::format("no key that was given has the key_id '{}'", shown(*key_id)), hint);
  return *key;
}

const KnownKey& Keyring::signer(const Record& record) const {
  const KnownKey& key = signer(record.key_id);
  if (const auto failure = other_alg(record.alg, key.algorithm())) throw RequestError(failure->reason);
  return key;
}

std::optional<Failure> Keyring::candidates(const Claim& claim, std::vector<const KnownKey*>& keys) const {
  keys.clear();
  if (claim.key_id) {
    const KnownKey* key = find(*claim.key_id);
    if (key == nullptr)
      return Failure{Status::Invalid, fmt::format("the key_id '{}' is not trusted", shown(*claim.key_id))};
    keys.push_back(key);
    return misfit(claim, key->algorithm());
  }
  for (const KnownKey& key : keys_) {
    if (could_be_signature(key.algorithm(), claim.signature)) keys.push_back(&key);
  }
  return misfit(claim, (keys.empty() ? keys_.front() : *keys.front()).algorithm());
}

std::optional<Failure> misfit(const Claim& claim, const Algorithm& algorithm) {
  if (!could_be_signature(algorithm, claim.signature)) {
    const std::string form = signature_form_in_words(algorithm);
    return Failure{Status::Invalid,
                   fmt::format("the signature is {}, but the key is {}, whose signatures have {}",
                               describe_signature(builtin_algorithms(), claim.signature), algorithm.name, form)};
  }
  return other_alg(claim.alg, algorithm);
}

}  // namespace pqsign
