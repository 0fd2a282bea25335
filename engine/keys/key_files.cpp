#include "engine/keys/key_files.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/device/key_derivation.h"
#include "engine/keys/passphrase.h"
#include "formats/keys/keys.h"
#include "formats/keys/pem.h"

namespace pqsign {
namespace {

bool is_private(const KeyObject& object) {
  return object.kind == KeyKind::Private || object.kind == KeyKind::Encrypted;
}

void check_use(const Algorithm& algorithm, KeyUse use) {
  if (use == KeyUse::Signatures && !algorithm.signs()) {
    throw KeyError(fmt::format("it holds an {} key, which encapsulates secrets and does not sign", algorithm.name),
                   "that key is for 'pqsign kem'; 'pqsign keygen' makes a signing key");
  }
  if (use == KeyUse::Kem && !algorithm.encapsulates()) {
    throw KeyError(fmt::format("it holds a signing key ({}), not a KEM key", algorithm.name),
                   "'pqsign keygen --alg ml-kem-768' makes one");
  }
}

// Adds the keys of one file to a ring.
class KeyFile {
 public:
  KeyFile(const Environment& environment, const std::string& source, KeyUse use, Keyring& ring)
      : environment_(environment), source_(source), use_(use), ring_(ring) {}

  void add_private_keys(std::vector<KeyObject> objects, Devices& devices, Passphrase& passphrase) {
    if (std::ranges::none_of(objects, is_private)) {
      throw KeyError(objects[0].kind == KeyKind::Public
                         ? "it holds a public key, not a private one"
                         : "it holds a certificate, with a public key but no private one",
                     "give {--key} the private key, NAME.key, that 'pqsign keygen' wrote");
    }
    for (KeyObject& object : objects) {
      if (!is_private(object)) continue;
      if (object.kind == KeyKind::Encrypted) object.der = decrypt_private_key(object.der, passphrase.to_open(source_));
      add_private_key(decode_private_key(environment_.algorithms, object.der), devices);
    }
    expand_seeds(devices);
  }

  void add_public_keys(const std::vector<KeyObject>& objects) {
    if (std::ranges::all_of(objects, is_private)) {
      throw KeyError("it holds a private key, not a public one",
                     "give NAME.pub; 'pqsign pubkey -k NAME.key' prints it");
    }
    const auto certificate = std::ranges::find(objects, KeyKind::Certificate, &KeyObject::kind);
    if (certificate != objects.end()) {
      add_public_key(public_key_of_certificate(certificate->der));
      environment_.listener.warning(
          source_ + ": using the first certificate's key alone; its dates, usage and chain are not checked", {});
    }
    for (const KeyObject& object : objects) {
      if (object.kind == KeyKind::Public) add_public_key(object.der);
    }
  }

 private:
  static constexpr size_t seeds_at_once = 256;

  // A run of keys that are seeds of one algorithm is expanded as one batch.
  void add_private_key(const PrivateKeyParts& parts, Devices& devices) {
    check_use(*parts.algorithm, use_);
    const bool seed_alone = parts.expanded.empty() && parts.public_key.empty();
    if (!seed_alone || parts.algorithm != seeds_algorithm_ || seeds_.size() >= seeds_at_once * parts.seed.size()) {
      expand_seeds(devices);
    }
    if (!seed_alone) return add(complete_key(devices, *parts.algorithm, parts.seed, parts.expanded, parts.public_key));
    seeds_algorithm_ = parts.algorithm;
    append(seeds_, parts.seed);
  }

  void expand_seeds(Devices& devices) {
    if (seeds_.empty()) return;
    for (Key& key : keys_from_seeds(devices, *seeds_algorithm_, seeds_)) add(std::move(key));
    seeds_.clear();
  }

  void add_public_key(ByteView der) {
    const PublicKeyView view = decode_public_key(environment_.algorithms, der);
    check_use(*view.algorithm, use_);
    if (use_ != KeyUse::Kem) check_public_key(*view.algorithm, view.key);  // encapsulation goes on with the other keys
    add(make_key(*view.algorithm, view.key));
  }

  void add(Key key) {
    const KnownKey* added = ring_.add(std::move(key), source_);
    if (added == nullptr) return;
    environment_.listener.detail(fmt::format("{}: {} key {}", source_, added->algorithm().name, added->id));
  }

  const Environment& environment_;
  const std::string& source_;
  const KeyUse use_;
  Keyring& ring_;
  const Algorithm* seeds_algorithm_ = nullptr;
  SecretBytes seeds_;
};

// Calls `action(file, objects)` for each file, and puts its name before any error.
template <class Action>
Keyring load(const Environment& environment, const Sources& files, KeyUse use, Action action) {
  Keyring ring;
  for (const std::string& source : files) {
    SecretBytes text = read_key_source(source);
    KeyFile file(environment, source, use, ring);
    concerning(input_name(source), [&] { action(file, read_key_objects(environment.algorithms, std::move(text))); });
  }
  return ring;
}

}  // namespace

Keyring load_private_keys(const Environment& environment, Devices& devices, const PrivateKeySources& keys, KeyUse use) {
  if (keys.sources.empty()) throw RequestError("there is no private key");
  Passphrase passphrase(keys.passphrase, environment.listener);
  return load(environment, expand_sources(keys.sources, {private_key_extension}), use,
              [&](KeyFile& file, std::vector<KeyObject> objects) {
                file.add_private_keys(std::move(objects), devices, passphrase);
              });
}

Keyring load_public_keys(const Environment& environment, const Sources& sources, KeyUse use) {
  return load(environment, expand_sources(sources, {public_key_extension}), use,
              [](KeyFile& file, const std::vector<KeyObject>& objects) { file.add_public_keys(objects); });
}

}  // namespace pqsign
