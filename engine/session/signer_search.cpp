#include "engine/session/signer_search.h"

#include <set>

#include "engine/trust/candidates.h"

namespace pqsign {
namespace {

// The text may be very long. Tries are therefore hashed in large groups, within which those that begin alike (with one
// key, or with one salt) share their work. A key or a signature that is already accounted for is not tried again.
class SignerSearch {
 public:
  SignerSearch(Session& session, const Opened& opened)
      : devices_(session.devices()), opened_(opened), batcher_(session.borrow_batcher()) {}

  // The verdict may wait until settle().
  void add(const KnownKey& key, const Claim& claim) {
    if (signers_.contains(&key) || claim.fault || explains(claim)) return;
    tries_.push_back({&key, &claim});
    hashes_.emplace_back(key.key, opened_.framing, claim.signature);
    if (tries_.size() == hashed_at_once) settle();
  }

  void settle() {
    MessageHasher(devices_.absorber()).hash(hashes_, opened_.text->parts());
    for (size_t first = 0; first < tries_.size(); first += verified_at_once) {
      verify(first, std::min(tries_.size(), first + verified_at_once));
    }
    tries_.clear();
    hashes_.clear();
  }

  bool explains(const Claim& claim) const { return explained_.contains(&claim); }
  const std::vector<ValidClaim>& found() const { return found_; }

 private:
  static constexpr size_t hashed_at_once = 16384;
  static constexpr size_t verified_at_once = 256;

  struct Try {
    const KnownKey* key;
    const Claim* claim;
    Ticket ticket{};
  };

  void verify(size_t first, size_t end) {
    batcher_->clear();
    for (size_t i = first; i < end; ++i) {
      tries_[i].ticket = batcher_->add(tries_[i].key->key, Message::hashed(hashes_[i]), tries_[i].claim->signature);
    }
    devices_.run(devices_.choose(), batcher_->algorithms(), batcher_->size(),
                 [&](Backend& backend) { batcher_->verify(backend); });
    for (const Try& each : std::span(tries_).subspan(first, end - first)) {
      if (!batcher_->valid(each.ticket)) continue;
      signers_.insert(each.key);
      explained_.insert(each.claim);
      found_.push_back({static_cast<uint32_t>(each.claim - opened_.claims.data()), each.key});
    }
  }

  Devices& devices_;
  const Opened& opened_;
  const Pool<Batcher>::Loan batcher_;
  std::vector<Try> tries_;
  std::vector<MessageHash> hashes_;  // one for each try
  std::set<const KnownKey*> signers_;
  std::set<const Claim*> explained_;
  std::vector<ValidClaim> found_;
};

}  // namespace

std::vector<ValidClaim> search_signers(Session& session, const Opened& opened) {
  const Policy& policy = session.policy();
  SignerSearch search(session, opened);
  for (const Claim& claim : opened.claims) {
    if (const KnownKey* hinted = hinted_key(policy, claim)) search.add(*hinted, claim);
  }
  search.settle();

  KeyList candidates;
  for (const Claim& claim : opened.claims) {
    if (claim.fault || search.explains(claim)) continue;
    find_candidates(policy, claim, opened.framing, candidates);
    std::erase(candidates, hinted_key(policy, claim));
    for (const KnownKey* key : candidates) search.add(*key, claim);
  }
  search.settle();
  return search.found();
}

}  // namespace pqsign
