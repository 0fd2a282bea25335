#include "engine/keys/revocations.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "engine/device/key_derivation.h"
#include "formats/keys/keys.h"
#include "formats/keys/revocation_list.h"

namespace pqsign {
namespace {

Key public_half(const Environment& environment, const KeyObject& object) {
  if (object.kind == KeyKind::Encrypted)
    throw KeyError("it holds an encrypted private key", "give NAME.pub; 'pqsign pubkey -k NAME.key' prints it");
  if (object.kind == KeyKind::Private) {
    const PrivateKeyParts parts = decode_private_key(environment.algorithms, object.der);
    Devices devices({}, warnings_to(environment.listener));
    const Key key = complete_key(devices, *parts.algorithm, parts.seed, parts.expanded, parts.public_key);
    return make_key(*key.algorithm, key.public_key);
  }
  const Bytes der = object.kind == KeyKind::Certificate ? public_key_of_certificate(object.der)
                                                        : Bytes(object.der.begin(), object.der.end());
  const PublicKeyView key = decode_public_key(environment.algorithms, der);
  check_public_key(*key.algorithm, key.key);
  return make_key(*key.algorithm, key.key);
}

// Returns how many keys the file names.
size_t add_revocations(const Environment& environment, const std::string& file, Revocations& revocations) {
  SecretBytes text = read_key_source(file);
  return concerning(input_name(file), [&] {
    RevocationList list = parse_revocation_list(environment.algorithms, std::move(text));
    for (const KeyObject& object : list.objects) {
      Key key = public_half(environment, object);
      list.key_ids.push_back(key_id({key.algorithm, key.public_key}));
      if (key.algorithm->signs()) revocations.keys.add(std::move(key), file);
    }
    for (const std::string& id : list.key_ids) {
      environment.listener.detail(fmt::format("{}: revoked key {}", file, id));
      revocations.sources.emplace(id, input_name(file));
    }
    return list.key_ids.size();
  });
}

}  // namespace

Sources revocation_files(const std::string& source) {
  namespace fs = std::filesystem;
  if (!is_directory_source(source)) return {source};
  Sources files;
  try {
    for (const auto& entry :
         fs::recursive_directory_iterator(source, fs::directory_options::follow_directory_symlink)) {
      if (entry.is_directory()) continue;
      if (!entry.is_regular_file()) throw KeyError(entry.path().native() + " is not a regular file");
      files.push_back(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    throw system_error("cannot read all of " + source, error.code().value());
  }
  std::ranges::sort(files);
  return files;
}

Revocations load_revocations(const Environment& environment, const Sources& sources) {
  Revocations revocations;
  for (const std::string& source : sources) {
    size_t named = 0;
    for (const std::string& file : revocation_files(source)) named += add_revocations(environment, file, revocations);
    if (named == 0) environment.listener.warning(input_name(source) + " revokes no key", {});
  }
  return revocations;
}

}  // namespace pqsign
