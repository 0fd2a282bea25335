#include "formats/keys/keys.h"

#include <fmt/core.h>

#include "engine/api/c/handles.h"
#include "engine/core/base/random.h"
#include "engine/device/key_derivation.h"
#include "engine/jobs/keys/keygen.h"
#include "engine/keys/issuers.h"
#include "engine/schemes/table.h"
#include "formats/keys/pem.h"
#include "formats/text/encoding.h"

namespace pqsign::api {
namespace {

pqsign_key* handle_for(Keyring ring, SecretBytes private_der = {}) {
  auto policy = std::make_shared<const Policy>(unattended(), ring);
  return new pqsign_key{std::make_shared<const PrivateKeys>(std::move(ring)), std::move(policy),
                        std::move(private_der)};
}

pqsign_key* handle_for(Key key, SecretBytes private_der, const KeyNames& names = {}) {
  Keyring ring;
  ring.add(std::move(key), "", names);
  return handle_for(std::move(ring), std::move(private_der));
}

pqsign_key* generate(Devices& devices, const std::string& name) {
  const Algorithm* algorithm = find_algorithm(builtin_algorithms(), name);
  if (algorithm == nullptr) throw RequestError(fmt::format("there is no algorithm called '{}'", name));
  SecretBytes stored(algorithm->seed_size);
  fill_random(stored);
  Key key = std::move(keys_from_seeds(devices, *algorithm, stored).front());
  if (!algorithm->stores_seed()) {
    stored = key.private_key;
    append(stored, key.public_key);
  }
  return handle_for(std::move(key), encode_private_key(*algorithm, stored));
}

KeyMembers members_of(SecretBytes file) { return read_key_members(builtin_algorithms(), decode_text(std::move(file))); }

void refuse_several(size_t keys) {
  if (keys > 1) throw KeyError(fmt::format("it holds {} keys, where one is wanted", keys));
}

pqsign_key* private_key_in(SecretBytes file, const pqsign_bytes* passphrase, Devices& devices) {
  KeyMembers members = private_members(members_of(std::move(file)), KeyUse::Signatures);
  refuse_several(members.size());

  KeyMember& member = members.front();
  if (member.kind == KeyKind::Encrypted) {
    if (passphrase == nullptr) throw KeyError("the key is encrypted, and no passphrase was given");
    const ByteView given = view_of(*passphrase);
    member.der = decrypt_private_key(member.der, std::array{SecretBytes(given.begin(), given.end())});
  }
  const PrivateKeyParts parts = decode_private_key(builtin_algorithms(), member.der);
  return handle_for(complete_key(devices, *parts.algorithm, parts.seed, parts.expanded, parts.public_key),
                    std::move(member.der), member.names);
}

// A classical key may not stand in for a post-quantum one that was passed over.
Keyring only_key_for(KeyUse use, const KeyMembers& members) {
  const ListedKeys list = list_keys(builtin_algorithms(), members, ListRole::Grants, use, issuer_check(unattended()));
  if (list.keys.empty() || (list.passed_over_post_quantum && !list.keys.front().algorithm->post_quantum)) {
    throw Error(list.passed_over.front());
  }

  Keyring ring;
  for (const ListedKey& key : list.keys) ring.add(make_key(*key.algorithm, key.key), "", key.names, key.validity);
  refuse_several(ring.keys().size());
  return ring;
}

// The key's algorithm says which purpose it must have.
pqsign_key* public_key_in(SecretBytes file) {
  const KeyMembers members = members_of(std::move(file));
  const bool signs = only_key_for(KeyUse::Any, members).algorithms().front()->signs();
  Keyring ring = only_key_for(signs ? KeyUse::Signatures : KeyUse::Kem, members);
  if (!signs) refuse_if_lapsed(ring.keys().front());
  return handle_for(std::move(ring));
}

SecretBytes copy_of(pqsign_bytes file) {
  const ByteView bytes = view_of(file);
  return {bytes.begin(), bytes.end()};
}

template <class Parse>
pqsign_key* load_key(const char* given_path, Parse parse) {
  const std::string path = path_of(given_path, "path");
  SecretBytes file = File::open_input(path).read_all(largest_key_stream);
  return concerning(path, [&] { return parse(std::move(file)); });
}

SecretBytes private_pem(const pqsign_key& key, const pqsign_bytes* passphrase) {
  if (key.private_der.empty()) throw KeyError("the key has no private half");
  if (passphrase != nullptr && passphrase->size == 0) throw KeyError("the passphrase is empty");
  SecretBytes pem;
  if (passphrase == nullptr) {
    append_pem(pem, KeyKind::Private, key.private_der);
  } else {
    append_pem(pem, KeyKind::Encrypted, encrypt_private_key(key.private_der, view_of(*passphrase)));
  }
  return pem;
}

SecretBytes public_pem(const pqsign_key& key) {
  SecretBytes pem;
  append_pem(pem, KeyKind::Public, encode_public_key(key.known().public_half()));
  return pem;
}

pqsign_code give_key(pqsign_key** key, pqsign_error* error, const std::function<pqsign_key*()>& make) {
  return attempt(error, [&] {
    required(key, "key") = nullptr;
    *key = make();
  });
}

pqsign_code give_text(pqsign_text* text, pqsign_error* error, const std::function<SecretBytes()>& make) {
  return attempt(error, [&] {
    required(text, "pem") = {};
    const SecretBytes made = make();
    *text = {new char[made.size() + 1](), made.size()};
    as_text(made).copy(text->data, text->size);
  });
}

}  // namespace
}  // namespace pqsign::api

using namespace pqsign;
using namespace pqsign::api;

void pqsign_text_free(pqsign_text* text) {
  if (text == nullptr || text->data == nullptr) return;
  explicit_bzero(text->data, text->size);
  delete[] text->data;
  *text = {};
}

const char* pqsign_algorithm(size_t index) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): each name is a literal, and so ends with a NUL
  return index < builtin_algorithms().size() ? builtin_algorithms()[index]->name.data() : nullptr;
}

pqsign_code pqsign_key_generate(pqsign_engine* engine, const char* algorithm, pqsign_key** key, pqsign_error* error) {
  return give_key(key, error,
                  [&] { return generate(session_of(engine).devices(), &required(algorithm, "algorithm")); });
}

pqsign_code pqsign_private_key_parse(pqsign_engine* engine, pqsign_bytes file, const pqsign_bytes* passphrase,
                                     pqsign_key** key, pqsign_error* error) {
  return give_key(key, error, [&] { return private_key_in(copy_of(file), passphrase, session_of(engine).devices()); });
}

pqsign_code pqsign_private_key_load(pqsign_engine* engine, const char* path, const pqsign_bytes* passphrase,
                                    pqsign_key** key, pqsign_error* error) {
  const auto parse = [&](SecretBytes file) {
    return private_key_in(std::move(file), passphrase, session_of(engine).devices());
  };
  return give_key(key, error, [&] { return load_key(path, parse); });
}

pqsign_code pqsign_public_key_parse(pqsign_bytes file, pqsign_key** key, pqsign_error* error) {
  return give_key(key, error, [&] { return public_key_in(copy_of(file)); });
}

pqsign_code pqsign_public_key_load(const char* path, pqsign_key** key, pqsign_error* error) {
  return give_key(key, error, [&] { return load_key(path, public_key_in); });
}

pqsign_code pqsign_private_key_pem(const pqsign_key* key, const pqsign_bytes* passphrase, pqsign_text* pem,
                                   pqsign_error* error) {
  return give_text(pem, error, [&] { return private_pem(required(key, "key"), passphrase); });
}

pqsign_code pqsign_public_key_pem(const pqsign_key* key, pqsign_text* pem, pqsign_error* error) {
  return give_text(pem, error, [&] { return public_pem(required(key, "key")); });
}

pqsign_code pqsign_key_save(const pqsign_key* key, const char* name, const pqsign_bytes* passphrase,
                            pqsign_error* error) {
  return attempt(error, [&] {
    run(unattended(), SaveKeys{path_of(name, "name"), private_pem(required(key, "key"), passphrase), public_pem(*key)});
  });
}

void pqsign_key_free(pqsign_key* key) { delete key; }

// NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): as for pqsign_algorithm()
const char* pqsign_key_algorithm(const pqsign_key* key) { return key != nullptr ? key->algorithm().name.data() : ""; }
const char* pqsign_key_id(const pqsign_key* key) { return key != nullptr ? key->known().id.c_str() : ""; }

size_t pqsign_key_signature_size(const pqsign_key* key) { return key != nullptr ? key->algorithm().signature_size : 0; }
size_t pqsign_key_ciphertext_size(const pqsign_key* key) {
  return key != nullptr ? key->algorithm().ciphertext_size : 0;
}
size_t pqsign_key_secret_size(const pqsign_key* key) { return key != nullptr ? key->algorithm().secret_size : 0; }
