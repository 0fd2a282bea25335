// Items that wait for their verdicts. One without a key_id is tried under each key that could have signed it.
#pragma once

#include "cli/jobs.h"

namespace pqsign {

// For one thread.
class Verdicts {
 public:
  explicit Verdicts(Job& job) : job_(job), batcher_(job.devices().absorber()) {}

  // The label's text must last until settle().
  void add_item(const Label& label) { items_.push_back({label, std::nullopt, tries_.size()}); }

  // These concern the item added last. `key_id` must last until settle().
  void fail(Failure failure) { items_.back().failure = std::move(failure); }
  void add_try(const Key& key, std::string_view key_id, const Message& message, ByteView signature) {
    note({key_id, batcher_.add(key, message, signature)});
  }
  void try_again(const Key& key, std::string_view key_id) { note({key_id, batcher_.add_again(key)}); }

  size_t tries() const { return tries_.size(); }

  // Verifies, and reports each item in order.
  void settle(const Devices::Device& device, Results& results) {
    Job::Timer timer(job_, Stage::Compute);
    job_.verify(batcher_, device);
    timer.next(Stage::Write);
    size_t next = 0;
    for (const Item& item : items_) {
      while (next < item.tries_end && !batcher_.valid(tries_[next].ticket)) ++next;
      if (!item.failure && next < item.tries_end) {
        job_.passed(results, item.label, tries_[next].key_id);
      } else {
        job_.failed(results, item.label, item.failure.value_or(signature_mismatch));
      }
      next = item.tries_end;
    }
    batcher_.clear();
    items_.clear();
    tries_.clear();
  }

 private:
  struct Item {
    Label label;
    std::optional<Failure> failure;
    size_t tries_end;
  };

  struct Try {
    std::string_view key_id;
    Ticket ticket;
  };

  void note(const Try& added) {
    tries_.push_back(added);
    items_.back().tries_end = tries_.size();
  }

  Job& job_;
  Batcher batcher_;
  std::vector<Item> items_;
  std::vector<Try> tries_;
};

}  // namespace pqsign
