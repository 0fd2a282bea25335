#include "engine/keys/revocations.h"

#include <fmt/core.h>

#include "engine/device/key_derivation.h"
#include "engine/keys/key_files.h"

namespace pqsign {
namespace {

ListedKey public_half_of(const Environment& environment, ByteView private_key) {
  const PrivateKeyParts parts = decode_private_key(environment.algorithms, private_key);
  Devices devices({}, warnings_to(environment.listener));
  const Key key = complete_key(devices, *parts.algorithm, parts.seed, parts.expanded, parts.public_key);
  return {key.algorithm, key.public_key};
}

// Returns how many keys the file names.
size_t add_revocations(const Environment& environment, const std::string& file, Krls krls, Revocations& revocations) {
  const SecretBytes text = read_key_source(file);
  if (krls == Krls::Accepted && is_krl(text)) {
    const std::string name = input_name(file);
    return revocations.krls.emplace(name, concerning(name, [&] { return Krl(text); })).first->second.size();
  }

  ListedKeys list = read_key_list(environment, file, text, ListRole::Revokes);
  for (const SecretBytes& der : list.private_keys) {
    list.keys.push_back(concerning(input_name(file), [&] { return public_half_of(environment, der); }));
  }

  for (const ListedKey& key : list.keys) {
    list.ids.push_back(key_id({key.algorithm, key.key}));
    if (key.algorithm->signs()) revocations.keys.add(make_key(*key.algorithm, key.key), file);
  }
  for (const std::string& id : list.ids) {
    environment.listener.detail(fmt::format("{}: revoked key {}", file, id));
    revocations.sources.emplace(id, input_name(file));
  }
  revocations.classical_ids.insert(list.passed_over_ids.begin(), list.passed_over_ids.end());
  for (const Error& reason : list.passed_over) {
    environment.listener.detail(fmt::format("{}; pqsign trusts no signer with such a key", reason.what()));
  }
  return list.ids.size() + list.passed_over.size();
}

}  // namespace

Revocations load_revocations(const Environment& environment, const Sources& sources, Krls krls) {
  Revocations revocations;
  for (const std::string& source : sources) {
    size_t named = 0;
    for (const std::string& file : every_file_of(source)) {
      named += add_revocations(environment, file, krls, revocations);
    }
    if (named == 0) environment.listener.warning(input_name(source) + " revokes no key", {});
  }
  return revocations;
}

}  // namespace pqsign
