#include "engine/session/verifier.h"

#include <algorithm>

#include "engine/session/signer_search.h"
#include "engine/trust/candidates.h"

namespace pqsign {

Verifier::Verifier(Session& session, const Envelope& envelope, OwnKeyIds ids)
    : session_(session),
      devices_(session.devices()),
      policy_(session.policy()),
      envelope_(envelope),
      ids_(ids),
      batcher_(session.borrow_batcher()) {}

std::optional<Failure> Verifier::ask(const Opened& opened, Content& content) {
  std::vector<Failure> untried;
  for (const Claim& claim : opened.claims) {
    std::optional<Failure> failure = find_candidates(policy_, claim, opened.framing, keys_);
    if (claim.fault || failure) untried.push_back(claim.fault ? *claim.fault : *failure);
    if (!claim.signs_content) continue;
    for (const KnownKey* key : keys_) content.hashes.emplace_back(key->key, opened.framing, claim.signature);
  }
  if (untried.size() < opened.claims.size()) return std::nullopt;

  judge(policy_, {.envelope = envelope_, .terms = opened.terms, .untried = untried}, judgement_);
  return judgement_.objections.front();
}

void Verifier::begin(const Devices::Device& device, size_t expected_items, size_t batch_size) {
  device_ = &device;
  batch_size_ = batch_size;
  batcher_->clear(*device.backend, std::min(expected_items, batch_size));
  tries_so_far_ = 0;
  items_.clear();
  notes_.clear();
  tries_.clear();
  matches_.clear();
  own_keys_.clear();
}

Verifier::Notes& Verifier::notes_of(uint32_t item) {
  if (items_[item].notes == no_notes) {
    items_[item].notes = notes_.size();
    notes_.emplace_back();
  }
  return notes_[items_[item].notes];
}

void Verifier::add_failed(Failure failure) {
  items_.emplace_back();
  notes_of(items_.size() - 1).failure = std::move(failure);
}

void Verifier::add(const Opened& opened, const Content* content) {
  const auto item = static_cast<uint32_t>(items_.size());
  items_.push_back({.claims = static_cast<uint32_t>(opened.claims.size())});
  if (!opened.terms.empty()) notes_of(item).terms = opened.terms;
  if (opened.doubt) notes_of(item).untried.push_back(*opened.doubt);
  if (policy_.trusts_stamps()) note_stamps(item, opened);
  if (opened.text) return add_text(item, opened);
  add_claims(item, opened, content);
}

void Verifier::note_stamps(uint32_t item, const Opened& opened) {
  for (uint32_t index = 0; index < opened.claims.size(); ++index) {
    const Claim& claim = opened.claims[index];
    const std::span<const Bytes> stamps = claim.stamps.first(std::min(claim.stamps.size(), most_stamps));
    if (stamps.empty()) continue;
    notes_of(item).stamped.push_back(
        {index, {claim.signature.begin(), claim.signature.end()}, {stamps.begin(), stamps.end()}});
  }
}

// Only the dates and stamps of a valid signature are looked at, and they speak for that signature's key alone.
void Verifier::attest(const Match& match) {
  if (items_[match.item].notes == no_notes) return;
  const auto& dates = notes_of(match.item).dates;
  if (const auto found = dates.find(match.claim); found != dates.end()) dates_.push_back({match.key, found->second});
  for (const StampedClaim& each : notes_of(match.item).stamped) {
    if (each.claim != match.claim) continue;
    for (const Bytes& stamp : each.stamps) {
      if (const auto time = policy_.attested(stamp, each.signature)) stamps_.push_back({match.key, *time});
    }
  }
}

// Such an envelope may hold anybody's signatures, so only a revocation explains why one of them did not count.
void Verifier::add_text(uint32_t item, const Opened& opened) {
  items_[item].claims_tried = items_[item].claims;
  for (const Claim& claim : opened.claims) {
    if (auto revocation = policy_.revocation(claim.key_hint); revocation && !policy_.revoked_since(claim.key_hint)) {
      notes_of(item).untried.push_back(std::move(*revocation));
      notes_of(item).names_revoked_key = true;
    }
    const KnownKey* alleged = policy_.requirements().no_forgeries ? policy_.trusted().find(claim.key_hint) : nullptr;
    if (alleged != nullptr) notes_of(item).alleged.push_back(alleged);
  }

  if (opened.text->size() > longest_copied_text) {
    for (const ValidClaim& valid : search_signers(session_, opened)) matches_.push_back({item, valid.claim, valid.key});
    return;
  }

  items_[item].has_other_tries = true;
  for (uint32_t index = 0; index < opened.claims.size(); ++index) {
    const KnownKey* hinted = hinted_key(policy_, opened.claims[index]);
    if (hinted == nullptr || opened.claims[index].fault) continue;
    keys_ = {hinted};
    try_keys(item, index, opened);
  }
}

void Verifier::add_claims(uint32_t item, const Opened& opened, const Content* content) {
  size_t hash = 0;
  for (uint32_t index = 0; index < opened.claims.size(); ++index) {
    const Claim& claim = opened.claims[index];
    std::optional<Failure> untried =
        claim.own_key != nullptr ? try_own_key(item, index, claim) : choose_keys(item, opened, claim);
    const size_t first_hash = std::exchange(hash, hash + (claim.signs_content ? keys_.size() : 0));
    if (claim.fault || untried) {
      notes_of(item).untried.push_back(claim.fault ? *claim.fault : *untried);
      if (claim.is_mismatch && claim.key_id && policy_.trusted().find(*claim.key_id) != nullptr)
        ++items_[item].claims_tried;
      continue;
    }

    ++items_[item].claims_tried;
    if (claim.dates) notes_of(item).dates.emplace(index, *claim.dates);
    if (claim.signs_content) {
      add_tries(item, [&] {
        for (size_t i = 0; i < keys_.size(); ++i) {
          const Message message = Message::hashed(content->hashes[first_hash + i]);
          note_try(item, index, keys_[i], batcher_->add(keys_[i]->key, message, claim.signature));
        }
      });
    } else if (claim.own_key == nullptr) {
      try_keys(item, index, opened);
    }
  }
}

// A file is read once, so a claim on its bytes must be tried under every key at once.
std::optional<Failure> Verifier::choose_keys(uint32_t item, const Opened& opened, const Claim& claim) {
  const KnownKey* hinted = claim.signs_content ? nullptr : hinted_key(policy_, claim);
  if (hinted == nullptr) return find_candidates(policy_, claim, opened.framing, keys_);

  keys_.assign(1, hinted);
  items_[item].has_other_tries = true;
  return std::nullopt;
}

std::optional<Failure> Verifier::try_own_key(uint32_t item, uint32_t index, const Claim& claim) {
  const Key& key = *claim.own_key;
  own_algorithms_.insert(key.algorithm);
  if (auto failure = claim.fault ? claim.fault : misfit(policy_.catalogue(), claim, *key.algorithm)) return failure;

  KnownKey& known = own_keys_.emplace_back(KnownKey{{key.algorithm}});
  if (claim.key_id || ids_ == OwnKeyIds::Always || policy_.revokes_any())
    known.id = key_id({key.algorithm, key.public_key});
  if (claim.key_id && claim.key_id != known.id) {
    return Failure{Status::Invalid, "the key_id is not that of the record's key"};
  }

  add_tries(item, [&] { note_try(item, index, &known, batcher_->add(key, claim.message.value(), claim.signature)); });
  return std::nullopt;
}

// Under each of keys_. The message is copied once for each run of keys that have one algorithm.
void Verifier::try_keys(uint32_t item, uint32_t index, const Opened& opened) {
  const Claim& claim = opened.claims[index];
  if (opened.text) {
    joined_text_.clear();
    for (const ByteView part : opened.text->parts()) append(joined_text_, part);
  }
  const Message message = opened.text ? Message::whole(joined_text_, opened.framing) : claim.message.value();

  add_tries(item, [&] {
    const Algorithm* previous = nullptr;
    for (const KnownKey* key : keys_) {
      const bool same_algorithm = std::exchange(previous, &key->algorithm()) == &key->algorithm();
      note_try(item, index, key,
               same_algorithm ? batcher_->add_again(key->key) : batcher_->add(key->key, message, claim.signature));
    }
  });
}

// An Error from the batcher is the failure of this item alone, and one from a device is not.
template <class Add>
void Verifier::add_tries(uint32_t item, Add add) {
  if (tries_.size() >= batch_size_) run_tries();
  try {
    add();
  } catch (const Error& error) {
    notes_of(item).failure = Failure::of(error);
  }
}

void Verifier::note_try(uint32_t item, uint32_t claim, const KnownKey* key, Ticket ticket) {
  tries_.push_back({item, claim, key, ticket});
  ++tries_so_far_;
}

void Verifier::run_tries() {
  devices_.run(*device_, batcher_->algorithms(), batcher_->size(),
               [&](Backend& backend) { batcher_->verify(backend); });
  for (const Try& each : tries_) {
    if (!batcher_->valid(each.ticket)) continue;
    matches_.push_back({each.item, each.claim, each.key});
    ++items_[each.item].claims_valid;
  }
  batcher_->clear();
  tries_.clear();
}

// Neither a signature nor a key that is already accounted for is tried again.
void Verifier::try_other_keys(uint32_t item, const Opened& opened, std::span<const Match> matched) {
  for (uint32_t index = 0; index < opened.claims.size(); ++index) {
    const Claim& claim = opened.claims[index];
    const KnownKey* hinted = hinted_key(policy_, claim);
    const bool has_had_all_tries = !opened.text && (hinted == nullptr || claim.signs_content);
    if (claim.fault || has_had_all_tries || std::ranges::count(matched, index, &Match::claim) > 0) continue;

    find_candidates(policy_, claim, opened.framing, keys_);
    std::erase_if(
        keys_, [&](const KnownKey* key) { return key == hinted || std::ranges::count(matched, key, &Match::key) > 0; });
    if (!keys_.empty()) try_keys(item, index, opened);
  }
}

void Verifier::verify(const std::function<const Opened&(size_t item)>& reopen) {
  const auto sort_matches = [&] {
    if (!std::ranges::is_sorted(matches_, {}, &Match::item)) std::ranges::stable_sort(matches_, {}, &Match::item);
  };
  run_tries();
  sort_matches();

  std::vector<Match> matched;
  const size_t first_matches = matches_.size();
  for (size_t item = 0, next = 0; item < items_.size(); ++item) {
    const size_t start = next;
    while (next < first_matches && matches_[next].item == item) ++next;
    if (!items_[item].has_other_tries || items_[item].claims_valid >= items_[item].claims) continue;

    matched.assign(matches_.begin() + start, matches_.begin() + next);  // more are added meanwhile
    try_other_keys(item, reopen(item), matched);
  }
  run_tries();
  sort_matches();
  matches_judged_ = 0;
}

const Judgement& Verifier::judgement_of(size_t item) {
  keys_.clear();
  stamps_.clear();
  dates_.clear();
  while (matches_judged_ < matches_.size() && matches_[matches_judged_].item == item) {
    attest(matches_[matches_judged_]);
    keys_.push_back(matches_[matches_judged_++].key);
  }

  const Item& counts = items_[item];
  const Notes* notes = counts.notes == no_notes ? nullptr : &notes_[counts.notes];
  if (notes != nullptr && notes->failure) {
    judgement_ = {.objections = {*notes->failure}};
    return judgement_;
  }

  judge(policy_,
        {.envelope = envelope_,
         .signers = keys_,
         .terms = notes != nullptr ? notes->terms : no_terms_,
         .alleged = notes != nullptr ? notes->alleged : std::span<const KnownKey* const>(),
         .stamps = stamps_,
         .dates = dates_,
         .tried_in_vain = counts.claims_valid < counts.claims_tried,
         .untried = notes != nullptr ? notes->untried : std::span<const Failure>(),
         .names_revoked_key = notes != nullptr && notes->names_revoked_key},
        judgement_);
  return judgement_;
}

void Verifier::verify_alone(const Opened& opened, const Content* content) {
  const Devices::Device& device = devices_.choose();
  begin(device, 1, device.batch_size_for(policy_.trusted().algorithms()));
  add(opened, content);
  verify([&](size_t /*item*/) -> const Opened& { return opened; });
}

Judgement Verifier::judge_alone(const Opened& opened, const Content* content) {
  verify_alone(opened, content);
  return judgement_of(0);
}

Judgement Verifier::judge_alone(const Opened& opened, const std::function<Terms()>& terms) {
  verify_alone(opened, nullptr);
  notes_of(0).terms = terms();
  return judgement_of(0);
}

}  // namespace pqsign
