#include "engine/keys/signer_search.h"

#include <set>

#include "engine/core/scheme/signature.h"
#include "engine/device/batcher.h"

namespace pqsign {
namespace {

// The text may be very long. Tries are therefore hashed in large groups, within which those that begin alike (with one
// key, or with one salt) share their work. A key or a signature that is already accounted for is not tried again.
class SignerSearch {
 public:
  SignerSearch(Devices& devices, const SignedText& text)
      : devices_(devices), text_(text), batcher_(devices.absorber()) {}

  // The verdict may wait until settle().
  void add(const KnownKey& key, const Claim& claim) {
    if (found(key) || explained_.contains(&claim) || !could_be_signature(key.algorithm(), claim.signature)) return;
    tries_.push_back({&key, &claim});
    hashes_.emplace_back(key.key, text_.framing, claim.signature);
    if (tries_.size() == hashed_at_once) settle();
  }

  void settle() {
    MessageHasher(devices_.absorber()).hash(hashes_, text_.parts);
    for (size_t first = 0; first < tries_.size(); first += verified_at_once) {
      verify(first, std::min(tries_.size(), first + verified_at_once));
    }
    tries_.clear();
    hashes_.clear();
  }

  bool found(const KnownKey& key) const { return signers_.contains(&key); }

 private:
  static constexpr size_t hashed_at_once = 16384;
  static constexpr size_t verified_at_once = 256;

  struct Try {
    const KnownKey* key;
    const Claim* claim;
    Ticket ticket{};
  };

  void verify(size_t first, size_t end) {
    batcher_.clear();
    for (size_t i = first; i < end; ++i) {
      tries_[i].ticket = batcher_.add(tries_[i].key->key, Message::hashed(hashes_[i]), tries_[i].claim->signature);
    }
    devices_.run(devices_.choose(), batcher_.algorithms(), batcher_.size(),
                 [&](Backend& backend) { batcher_.verify(backend); });
    for (const Try& each : std::span(tries_).subspan(first, end - first)) {
      if (!batcher_.valid(each.ticket)) continue;
      signers_.insert(each.key);
      explained_.insert(each.claim);
    }
  }

  Devices& devices_;
  const SignedText& text_;
  Batcher batcher_;
  std::vector<Try> tries_;
  std::vector<MessageHash> hashes_;  // one for each try
  std::set<const KnownKey*> signers_;
  std::set<const Claim*> explained_;
};

}  // namespace

KeyList find_signers(Devices& devices, const Keyring& keys, const SignedText& text) {
  SignerSearch search(devices, text);
  for (const Claim& claim : text.claims) {
    if (const KnownKey* named = keys.find(claim.key_id.value_or(""))) search.add(*named, claim);
  }
  search.settle();
  for (const KnownKey& key : keys.keys()) {
    for (const Claim& claim : text.claims) {
      if (claim.key_id != key.id) search.add(key, claim);
    }
  }
  search.settle();

  KeyList signers;
  for (const KnownKey& key : keys.keys()) {
    if (search.found(key)) signers.push_back(&key);
  }
  return signers;
}

Signers find_signers(Devices& devices, const Policy& policy, const SignedText& text) {
  Signers signers{find_signers(devices, policy.trusted(), text)};
  if (!policy.revokes_any() || policy.objections_to_signers(signers).empty()) return signers;
  std::set<std::string> revoked;
  for (const Claim& claim : text.claims) {
    if (claim.key_id && policy.revocation(*claim.key_id)) revoked.emplace(*claim.key_id);
  }
  try {
    for (const KnownKey* key : find_signers(devices, policy.revoked(), text)) revoked.insert(key->id);
  } catch (const RequestError&) {
    // A revoked key need not have the job's mode, and the text is refused either way.
  }
  signers.revoked.assign(revoked.begin(), revoked.end());
  return signers;
}

}  // namespace pqsign
