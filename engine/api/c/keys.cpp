#include "formats/keys/keys.h"

#include <fmt/core.h>

#include "engine/api/c/handles.h"
#include "engine/core/base/random.h"
#include "engine/device/key_derivation.h"
#include "engine/keys/issuers.h"
#include "engine/keys/passphrase.h"
#include "formats/keys/openssh_private.h"
#include "formats/keys/pem.h"
#include "formats/text/encoding.h"

namespace pqsign::api {
namespace {

pqsign_key* generate(Call& call, Devices& devices, const Algorithm& algorithm) {
  SecretBytes stored(algorithm.seed_size);
  fill_random(stored);
  Key key = std::move(keys_from_seeds(devices, algorithm, stored).front());
  if (!algorithm.stores_seed()) {
    stored = key.private_key;
    append(stored, key.public_key);
  }
  return handle_for(call, std::move(key), encode_private_key(algorithm, stored));
}

KeyMembers members_of(const Call& call, SecretBytes file) {
  KeyMembers members = read_key_members(call.environment.algorithms, decode_text(std::move(file)));
  if (std::ranges::none_of(members, &KeyMember::is_transferable)) return members;
  throw KeyError("an OpenPGP key cannot be a key object", "give the path of its file to the job that is to use it");
}

void refuse_several(size_t keys) {
  if (keys > 1) throw KeyError(fmt::format("it holds {} keys, where one is wanted", keys));
}

pqsign_key* private_key_in(Call& call, SecretBytes file, const pqsign_bytes* passphrase, Devices& devices) {
  KeyMembers members = private_members(members_of(call, file), KeyUse::Signatures);
  refuse_several(members.size());

  KeyMember& member = members.front();
  if (member.kind == KeyKind::Encrypted) {
    if (passphrase == nullptr) throw KeyError("the key is encrypted, and no passphrase was given");
    const std::vector<SecretBytes> passphrases = readings_of(view_of(*passphrase));
    if (is_openssh_private_key(member.der)) {  // the handle keeps such a file for its names, and jobs read it again
      SecretBytes plain;
      append_pem_block(plain, openssh_private_label, decrypt_openssh_key(member.der, passphrases));
      return private_key_in(call, std::move(plain), nullptr, devices);
    }
    member.der = decrypt_member(call.environment.algorithms, member, passphrases);
  }
  const PrivateKeyParts parts = decode_private_key(call.environment.algorithms, member.der);
  Keyring ring;
  ring.add(complete_key(devices, *parts.algorithm, parts.seed, parts.expanded, parts.public_key), "", member.names);
  const bool has_names = !member.names.kid.empty() || !member.names.ssh_type.empty();
  return handle_for(call, std::move(ring), std::move(member.der), has_names ? std::move(file) : SecretBytes());
}

// A classical key may not stand in for a post-quantum one that was passed over.
Keyring only_key_for(const Environment& environment, KeyUse use, const KeyMembers& members) {
  const ListedKeys list = list_keys(environment.algorithms, members, ListRole::Grants, use, issuer_check(environment));
  if (list.keys.empty() || (list.passed_over_post_quantum && !list.keys.front().algorithm->post_quantum)) {
    throw Error(list.passed_over.front());
  }

  Keyring ring;
  for (const ListedKey& key : list.keys) ring.add(make_key(*key.algorithm, key.key), "", key.names, key.validity);
  refuse_several(ring.keys().size());
  return ring;
}

// The key's algorithm says which purpose it must have.
pqsign_key* public_key_in(Call& call, SecretBytes file) {
  const KeyMembers members = members_of(call, std::move(file));
  const bool signs = only_key_for(call.environment, KeyUse::Any, members).algorithms().front()->signs();
  Keyring ring = only_key_for(call.environment, signs ? KeyUse::Signatures : KeyUse::Kem, members);
  if (!signs) refuse_if_lapsed(ring.keys().front());

  SecretBytes certificates;
  for (const KeyMember& member : members) {
    if (member.kind == KeyKind::Certificate && !member.unusable) append_pem(certificates, member.kind, member.der);
  }
  const bool has_dates = std::ranges::count(ring.keys().front().periods, Validity()) == 0;
  return handle_for(call, std::move(ring), {}, has_dates ? std::move(certificates) : SecretBytes());
}

SecretBytes copy_of(pqsign_bytes file) {
  const ByteView bytes = view_of(file);
  return {bytes.begin(), bytes.end()};
}

template <class Parse>
pqsign_key* load_key(const Call& call, const char* given_path, Parse parse) {
  const std::string path = path_of(given_path, "path");
  refuse_key_for_a_file(path);
  SecretBytes file = File::open_input(path, &call.cancellation).read_all(largest_key_stream);
  pqsign_key* key = concerning(path, [&] { return parse(std::move(file)); });
  key->homes.add(path);
  return key;
}

pqsign_key* open_helper(Call& call, Devices& devices, const std::string& name, const pqsign_bytes* pin,
                        unsigned timeout) {
  if (!helper_scheme(name)) throw RequestError("the name of a helper's key is HELPER:KEY, and is no file's");
  PrivateKeySources source{.sources = {name}};
  if (timeout != 0) source.timeout_seconds = timeout;
  if (pin != nullptr) {
    source.pin = "prompt";
    call.mailbox.secrets.emplace("--pin", copy_of(*pin));
  }
  auto keys = std::make_shared<const PrivateKeys>(call.environment, devices, source, PrivateKeys::Purpose::Signing);
  auto policy = std::make_shared<const Policy>(call.environment, keys->ring());
  return new pqsign_key{pqsign_key::Helper{getpid(), call.shared_from_this()}, std::move(keys), std::move(policy)};
}

}  // namespace

pqsign_key* handle_for(Call& call, Keyring ring, SecretBytes private_der, SecretBytes file) {
  auto policy = std::make_shared<const Policy>(call.environment, ring);
  return new pqsign_key{.keys = std::make_shared<const PrivateKeys>(std::move(ring)),
                        .policy = std::move(policy),
                        .private_der = std::move(private_der),
                        .file = std::move(file)};
}

pqsign_key* handle_for(Call& call, Key key, SecretBytes private_der) {
  Keyring ring;
  ring.add(std::move(key), "");
  return handle_for(call, std::move(ring), std::move(private_der));
}

// What stands in a name's place may be a key.
const Algorithm& algorithm_called(const char* name) {
  constexpr size_t longest_name = 24;
  const std::string_view given = &required(name, "algorithm");
  const Algorithm* algorithm = find_algorithm(builtin_catalogue().algorithms, given);
  if (algorithm != nullptr && algorithm->bound_to.empty()) return *algorithm;
  if (given.size() > longest_name) throw RequestError("there is no algorithm of that name");
  throw RequestError(fmt::format("there is no algorithm called '{}'", given));
}

pqsign_code give_key(pqsign_key** key, pqsign_error* error, const Manner& manner,
                     const std::function<pqsign_key*(Call&)>& make) {
  if (key != nullptr) *key = nullptr;
  return attempt(error, manner, [&](Call& call) {
    const StackWiper wiper;
    required(key, "key");
    *key = make(call);
  });
}

}  // namespace pqsign::api

using namespace pqsign;
using namespace pqsign::api;

void pqsign_key::Homes::add(const std::string& path) {
  const std::lock_guard lock(mutex_);
  const OptionalPath real = real_path(path);
  if (const auto status = real ? status_of(*real) : std::nullopt) files_.push_back({*real, stamp_of(*status)});
}

std::vector<KeyFile> pqsign_key::Homes::files() {
  const std::lock_guard lock(mutex_);
  return files_;
}

const char* pqsign_algorithm(size_t index) {
  for (const Algorithm* algorithm : builtin_catalogue().algorithms) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): each name is a literal, and so ends with a NUL
    if (algorithm->bound_to.empty() && index-- == 0) return algorithm->name.data();
  }
  return nullptr;
}

pqsign_code pqsign_key_generate(pqsign_engine* engine, const char* algorithm, pqsign_key** key, pqsign_error* error) {
  return give_key(key, error, manner_of(engine, true), [&](Call& call) {
    Devices& devices = session_of(engine).devices();
    return generate(call, devices, algorithm_called(algorithm));
  });
}

pqsign_code pqsign_private_key_parse(pqsign_engine* engine, pqsign_bytes file, const pqsign_bytes* passphrase,
                                     pqsign_key** key, pqsign_error* error) {
  return give_key(key, error, manner_of(engine, true), [&](Call& call) {
    return private_key_in(call, copy_of(file), passphrase, session_of(engine).devices());
  });
}

pqsign_code pqsign_private_key_load(pqsign_engine* engine, const char* path, const pqsign_bytes* passphrase,
                                    pqsign_key** key, pqsign_error* error) {
  return give_key(key, error, manner_of(engine, false), [&](Call& call) {
    return load_key(call, path, [&](SecretBytes file) {
      return private_key_in(call, std::move(file), passphrase, session_of(engine).devices());
    });
  });
}

pqsign_code pqsign_public_key_parse(pqsign_bytes file, pqsign_key** key, pqsign_error* error) {
  return give_key(key, error, {.is_brief = true}, [&](Call& call) { return public_key_in(call, copy_of(file)); });
}

pqsign_code pqsign_public_key_load(const char* path, pqsign_key** key, pqsign_error* error) {
  return give_key(key, error, {}, [&](Call& call) {
    return load_key(call, path, [&](SecretBytes file) { return public_key_in(call, std::move(file)); });
  });
}

pqsign_code pqsign_helper_key_open(pqsign_engine* engine, const char* name, const pqsign_bytes* pin,
                                   unsigned timeout_seconds, pqsign_key** key, pqsign_error* error) {
  return give_key(key, error, manner_of(engine, false), [&](Call& call) {
    return open_helper(call, session_of(engine).devices(), &required(name, "name"), pin, timeout_seconds);
  });
}

// In a child, a helper and the thread that talks to it are still the parent's.
void pqsign_key_free(pqsign_key* key) {
  if (key != nullptr && (!key->helper || key->helper->owner == getpid())) delete key;
}

// NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): as for pqsign_algorithm()
const char* pqsign_key_algorithm(const pqsign_key* key) { return key != nullptr ? key->algorithm().name.data() : ""; }
const char* pqsign_key_id(const pqsign_key* key) { return key != nullptr ? key->known().id.c_str() : ""; }

size_t pqsign_key_signature_size(const pqsign_key* key) { return key != nullptr ? key->algorithm().signature_size : 0; }
size_t pqsign_key_ciphertext_size(const pqsign_key* key) {
  return key != nullptr ? key->algorithm().ciphertext_size : 0;
}
size_t pqsign_key_secret_size(const pqsign_key* key) { return key != nullptr ? key->algorithm().secret_size : 0; }
