#include "cli/signers.h"

#include <map>
#include <set>

#include "engine/core/message.h"
#include "engine/core/signature.h"

namespace pqsign {
namespace {

// The text may be very long, so it is hashed as seldom as the schemes allow: for each ML-DSA key and each Falcon salt
// once, and for no key or signature that is already accounted for.
class SignerSearch {
 public:
  SignerSearch(Job& job, const Mode& mode, ByteView header, ByteView body)
      : job_(job), mode_(mode), header_(header), body_(body), batcher_(job.devices().absorber()) {}

  // The verdict may wait until settle().
  void add(const KnownKey& key, const Claim& claim) {
    if (found(key) || explained_.contains(&claim) || !could_be_signature(key.algorithm(), claim.signature)) return;
    const MessageHash fresh(key.key, mode_.framing(std::nullopt), claim.signature);
    const bool own_hash = key.algorithm().messages->begin_verifying != nullptr;
    const auto [entry, is_new] = hashes_.try_emplace({&key, own_hash ? &claim : nullptr}, fresh);
    if (is_new) unfinished_.push_back(&entry->second);
    tries_.push_back({&key, &claim, &entry->second});
    if (tries_.size() == tries_at_once) settle();
  }

  void settle() {
    mode_.hash(job_.devices().absorber(), std::exchange(unfinished_, {}), header_, body_);
    batcher_.clear();
    for (Try& each : tries_)
      each.ticket = batcher_.add(each.key->key, Message::hashed(*each.hash), each.claim->signature);
    job_.verify(batcher_, job_.devices().choose());
    for (const Try& each : std::exchange(tries_, {})) {
      if (batcher_.valid(each.ticket)) accept(*each.key, *each.claim);
    }
  }

  bool found(const KnownKey& key) const { return signers_.contains(&key); }

 private:
  static constexpr size_t tries_at_once = 256;

  struct Try {
    const KnownKey* key;
    const Claim* claim;
    const MessageHash* hash;
    Ticket ticket{};
  };

  void accept(const KnownKey& key, const Claim& claim) {
    signers_.insert(&key);
    explained_.insert(&claim);
  }

  Job& job_;
  const Mode& mode_;
  ByteView header_;
  ByteView body_;
  std::map<std::pair<const KnownKey*, const Claim*>, MessageHash> hashes_;
  std::vector<MessageHash*> unfinished_;
  std::vector<Try> tries_;
  Batcher batcher_;
  std::set<const KnownKey*> signers_;
  std::set<const Claim*> explained_;
};

}  // namespace

std::vector<const KnownKey*> find_signers(Job& job, const Mode& mode, const Keyring& keys, ByteView header,
                                          ByteView body, std::span<const Claim> claims) {
  SignerSearch search(job, mode, header, body);
  for (const Claim& claim : claims) {
    if (const KnownKey* named = keys.find(claim.key_id.value_or(""))) search.add(*named, claim);
  }
  search.settle();
  for (const KnownKey& key : keys.keys()) {
    for (const Claim& claim : claims) {
      if (claim.key_id != key.id) search.add(key, claim);
    }
  }
  search.settle();

  std::vector<const KnownKey*> signers;
  for (const KnownKey& key : keys.keys()) {
    if (search.found(key)) signers.push_back(&key);
  }
  return signers;
}

}  // namespace pqsign
