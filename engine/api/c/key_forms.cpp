// Keys as bare bytes, and as the text of their files.
#include <fmt/core.h>

#include "engine/api/c/handles.h"
#include "engine/device/key_derivation.h"
#include "engine/jobs/keys/keygen.h"
#include "engine/keys/passphrase.h"
#include "formats/keys/pem.h"

namespace pqsign::api {
namespace {

// Their standards know no other form of the private key.
bool is_its_seed(const Algorithm& algorithm) {
  return algorithm.keys.layout == KeyLayout::WrappedSeed || algorithm.keys.layout == KeyLayout::BareSeed;
}

pqsign_key* from_seed(Call& call, Devices& devices, const Algorithm& algorithm, ByteView seed) {
  if (!algorithm.stores_seed()) throw KeyError(fmt::format("a key of {} is not kept as a seed", algorithm.name));
  check_key_part(algorithm, "seed", seed, algorithm.seed_size);
  return handle_for(call, complete_key(devices, algorithm, seed, {}), encode_private_key(algorithm, seed));
}

pqsign_key* from_raw_private_key(Call& call, Devices& devices, const Algorithm& algorithm, ByteView raw) {
  if (is_its_seed(algorithm)) return from_seed(call, devices, algorithm, raw);
  if (algorithm.stores_seed() && raw.size() == algorithm.seed_size) {
    throw KeyError(fmt::format("it has {} bytes, as a seed of {} has", raw.size(), algorithm.name),
                   "import it as a seed");
  }
  Key key = complete_key(devices, algorithm, {}, raw);
  SecretBytes stored = key.private_key;
  if (!algorithm.stores_seed()) append(stored, key.public_key);
  return handle_for(call, std::move(key), encode_private_key(algorithm, stored));
}

pqsign_key* imported(Call& call, pqsign_engine* engine, const Algorithm& algorithm, pqsign_key_form form,
                     ByteView bytes) {
  if (form == PQSIGN_PRIVATE_SEED) return from_seed(call, session_of(engine).devices(), algorithm, bytes);
  if (form == PQSIGN_PRIVATE_RAW) return from_raw_private_key(call, session_of(engine).devices(), algorithm, bytes);
  if (form != PQSIGN_PUBLIC_RAW)
    throw RequestError("only a raw key or a seed is imported, and the other forms are parsed");
  check_public_key(algorithm, bytes);
  return handle_for(call, make_key(algorithm, bytes));
}

SecretBytes seed_of(const pqsign_key& key) {
  PrivateKeyParts parts = decode_private_key(builtin_catalogue().algorithms, private_der_of(key));
  if (parts.seed.empty()) throw KeyError("the key is not kept as a seed, and its seed cannot be recovered");
  return std::move(parts.seed);
}

SecretBytes exported(const pqsign_key& key, pqsign_key_form form) {
  const auto copied = [](ByteView bytes) { return SecretBytes(bytes.begin(), bytes.end()); };
  switch (form) {
    case PQSIGN_PUBLIC_RAW: return copied(key.known().key.public_key);
    case PQSIGN_PUBLIC_DER: return copied(encode_public_key(key.known().public_half()));
    case PQSIGN_PUBLIC_FILE: return key.private_der.empty() && !key.file.empty() ? key.file : public_pem(key);
    case PQSIGN_PRIVATE_SEED: return seed_of(key);
    case PQSIGN_PRIVATE_DER: return private_der_of(key);
    case PQSIGN_PRIVATE_RAW:
      private_der_of(key);
      return is_its_seed(key.algorithm()) ? seed_of(key) : key.known().key.private_key;
  }
  throw RequestError("the form is unknown");
}

pqsign_code give_text(pqsign_text* text, pqsign_error* error, const std::function<SecretBytes()>& make) {
  if (text != nullptr) *text = {};
  return attempt(error, {.is_brief = true}, [&](Call& /*call*/) {
    const StackWiper wiper;
    required(text, "the place for the text");
    const SecretBytes made = make();
    *text = {new char[made.size() + 1](), made.size()};
    as_text(made).copy(text->data, text->size);
  });
}

}  // namespace

const SecretBytes& private_der_of(const pqsign_key& key) {
  if (key.helper) throw KeyError("the key is held by a helper, which only signs");
  if (key.private_der.empty()) throw KeyError("the key has no private half");
  return key.private_der;
}

SecretBytes private_pem(const pqsign_key& key, const pqsign_bytes* passphrase) {
  const SecretBytes& der = private_der_of(key);
  if (passphrase != nullptr && is_empty_passphrase(view_of(*passphrase))) throw KeyError("the passphrase is empty");
  SecretBytes pem;
  if (passphrase == nullptr) {
    append_pem(pem, KeyKind::Private, der);
  } else {
    append_pem(pem, KeyKind::Encrypted, encrypt_private_key(der, view_of(*passphrase)));
  }
  return pem;
}

SecretBytes public_pem(const pqsign_key& key) {
  SecretBytes pem;
  append_pem(pem, KeyKind::Public, encode_public_key(key.known().public_half()));
  return pem;
}

}  // namespace pqsign::api

using namespace pqsign;
using namespace pqsign::api;

void pqsign_text_free(pqsign_text* text) {
  if (text == nullptr || text->data == nullptr) return;
  explicit_bzero(text->data, text->size);
  delete[] text->data;
  *text = {};
}

pqsign_code pqsign_key_import(pqsign_engine* engine, const char* algorithm, pqsign_key_form form, pqsign_bytes bytes,
                              pqsign_key** key, pqsign_error* error) {
  return give_key(key, error, manner_of(engine, true), [&](Call& call) {
    return imported(call, engine, algorithm_called(algorithm), form, view_of(bytes));
  });
}

pqsign_code pqsign_key_export(const pqsign_key* key, pqsign_key_form form, pqsign_text* bytes, pqsign_error* error) {
  return give_text(bytes, error, [&] { return exported(required(key, "key"), form); });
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
  const auto spelling = [](std::string_view option) { return option == "-o" ? "`name`" : library_name(option); };
  return attempt(error, {.spelling = spelling}, [&](Call& call) {
    const StackWiper wiper;
    const std::string path = path_of(name, "name");
    refuse_private_key(path);
    if (path.ends_with('/')) throw RequestError("the name is for NAME.key and NAME.pub, and is no directory's");
    run(call.environment, SaveKeys{path, private_pem(required(key, "key"), passphrase), public_pem(*key)});
    key->homes.add(path + std::string(private_key_extension));
  });
}
