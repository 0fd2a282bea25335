#include "engine/keys/transferable_keys.h"

#include <fmt/core.h>

#include <ctime>

#include "engine/device/key_derivation.h"
#include "engine/io/paths.h"
#include "engine/keys/signature_check.h"

namespace pqsign {
namespace {

const ListedKey& key_to_sign_with(const BoundKeys& bound, ByteView packets) {
  const int64_t now = std::time(nullptr);
  std::optional<std::string> objection;
  for (const ListedKey& key : bound.keys) {
    const std::string& id = key.names.binding->id;
    std::optional<std::string> own = key.validity.lapse(now);
    if (!has_private_half(packets, id)) own = "lacks its private half";
    if (std::ranges::count(bound.revoked, id) > 0) own = "is revoked";
    if (!own) return key;
    if (!objection) objection = fmt::format("the key {} {}", id, *own);
  }
  if (!objection) throw binds_no_key(bound);
  throw KeyError(*objection, "nothing that it signed now would verify; 'pqsign keygen' makes another");
}

}  // namespace

void TransferablePool::add(Bytes packets, const std::string& source) {
  const size_t index = by_id_.emplace(transferable_ids(packets).front(), keys_.size()).first->second;
  if (index == keys_.size()) keys_.push_back({source, {}});
  keys_[index].packets.push_back(std::move(packets));
}

void TransferablePool::update(std::span<const Bytes> copies) {
  for (const Bytes& packets : copies) {
    const auto known = by_id_.find(transferable_ids(packets).front());
    if (known != by_id_.end()) keys_[known->second].packets.push_back(packets);
  }
}

std::vector<TransferablePool::Member> TransferablePool::resolve(const Environment& environment) const {
  const Verifies verifies = signature_check(environment);
  std::vector<Member> members;
  for (const Copies& copies : keys_) {
    concerning(input_name(copies.source), [&] {
      Bytes packets = merge_transferable(std::vector<ByteView>(copies.packets.begin(), copies.packets.end()));
      BoundKeys bound = bound_keys(environment.algorithms, packets, verifies);
      members.push_back({copies.source, std::move(packets), std::move(bound), copies.packets.size() > 1});
    });
  }
  return members;
}

KeyError binds_no_key(const BoundKeys& bound) {
  if (bound.algorithm == nullptr) {
    return KeyError(fmt::format("it is a revocation of the key {}, without that key", bound.id),
                    "give it to {--revoked}, or to {-p} together with the key");
  }
  return KeyError(fmt::format("the key {} binds no post-quantum key for signing, by a valid signature", bound.id),
                  "get a whole copy of it from its owner");
}

const KnownKey* add_signing_key(const Environment& environment, Devices& devices, ByteView packets,
                                const Passphrases& passphrases, const std::string& source, Keyring& ring) {
  const BoundKeys bound = bound_keys(environment.algorithms, packets, std::bind_front(verifies_on, std::ref(devices)));
  const ListedKey& chosen = key_to_sign_with(bound, packets);
  const PrivateKeyParts parts = private_half(environment.algorithms, packets, chosen.names.binding->id, passphrases);
  return ring.add(complete_key(devices, *parts.algorithm, parts.seed, parts.expanded, parts.public_key), source,
                  chosen.names, chosen.validity);
}

}  // namespace pqsign
