#include "engine/jobs/run/verdicts.h"

namespace pqsign {

void Verdicts::begin(const Devices::Device& device, size_t expected_items) {
  device_ = &device;
  batcher_.clear(*device.backend, expected_items);
  items_.clear();
  tries_.clear();
}

Verdicts::Verdict& Verdicts::add_item(const Label& label) { return items_.emplace_back(Verdict{label}); }

void Verdicts::add_tries(const KeyList& keys, const Message& message, ByteView signature) {
  const Algorithm* previous = nullptr;
  for (const KnownKey* key : keys) {
    const bool same_algorithm = std::exchange(previous, &key->algorithm()) == &key->algorithm();
    note(key->id, same_algorithm ? batcher_.add_again(key->key) : batcher_.add(key->key, message, signature));
  }
}

std::span<const Verdicts::Verdict> Verdicts::settle() {
  const Job::Timer timer(job_, Stage::Compute);
  job_.devices().run(*device_, batcher_.algorithms(), batcher_.size(),
                     [&](Backend& backend) { batcher_.verify(backend); });
  auto next = tries_.begin();
  for (size_t item = 0; item < items_.size(); ++item) {
    Verdict& verdict = items_[item];
    bool valid = false;
    for (; next != tries_.end() && next->item == item; ++next) {
      if (valid || !batcher_.valid(next->ticket)) continue;
      valid = true;
      verdict.key_id = next->key_id;
    }
    if (!valid && !verdict.failure) verdict.failure = signature_mismatch();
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
