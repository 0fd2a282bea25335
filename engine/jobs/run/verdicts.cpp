#include "engine/jobs/run/verdicts.h"

namespace pqsign {

void Verdicts::begin(const Devices::Device& device, size_t expected_items) {
  device_ = &device;
  batcher_.clear(*device.backend, expected_items);
  items_.clear();
  tries_.clear();
}

Verdicts::Verdict& Verdicts::add_item(const Label& label) {
  current_ = items_.size();
  return items_.emplace_back(Verdict{label});
}

void Verdicts::add_tries(const KeyList& keys, const Message& message, ByteView signature) {
  const Algorithm* previous = nullptr;
  for (const KnownKey* key : keys) {
    const bool same_algorithm = std::exchange(previous, &key->algorithm()) == &key->algorithm();
    note(key->id, same_algorithm ? batcher_.add_again(key->key) : batcher_.add(key->key, message, signature));
  }
}

void Verdicts::verify_tries() {
  const Job::Timer timer(job_, Stage::Compute);
  job_.devices().run(*device_, batcher_.algorithms(), batcher_.size(),
                     [&](Backend& backend) { batcher_.verify(backend); });
  for (const Try& each : tries_) {
    Verdict& verdict = items_[each.item];
    if (verdict.matched || !batcher_.valid(each.ticket)) continue;
    verdict.matched = !policy_.revocation(each.key_id);
    verdict.key_id = each.key_id;
  }
  batcher_.clear();
  tries_.clear();
}

void Verdicts::try_others(size_t most_tries, const std::function<void(size_t item)>& add) {
  verify_tries();
  for (current_ = 0; current_ < items_.size(); ++current_) {
    const Verdict& verdict = items_[current_];
    if (verdict.has_other_tries && !verdict.matched && !verdict.failure) add(current_);
    if (tries() >= most_tries) verify_tries();
  }
}

std::span<const Verdicts::Verdict> Verdicts::settle() {
  verify_tries();
  for (Verdict& verdict : items_) {
    if (verdict.matched || verdict.failure) continue;
    verdict.failure = policy_.revocation(verdict.key_id).value_or(signature_mismatch());
  }
  return items_;
}

void Verdicts::settle(Page& page) {
  settle();
  const Job::Timer timer(job_, Stage::Write);
  for (const Verdict& verdict : items_) {
    if (verdict.failure) {
      job_.failed(page, verdict.label, *verdict.failure);
    } else {
      job_.ledger().passed(page, verdict.label, verdict.key_id, verdict.bytes);
    }
  }
}

}  // namespace pqsign
