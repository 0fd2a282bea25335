// Items that wait for their verdicts. An item may be tried under several keys, and one valid signature is enough,
// unless its key is revoked.
#pragma once

#include "engine/device/batcher.h"
#include "engine/jobs/run/job.h"

namespace pqsign {

// For one thread. Begin, add the items and their tries, and settle.
class Verdicts {
 public:
  struct Verdict {
    Label label;  // its text must last until the next begin()
    std::optional<Failure> failure;
    std::string_view key_id;  // of the key under which it verified
    uint64_t bytes = 0;
    bool has_other_tries = false;  // its first were under the key that it hints at
    bool matched = false;
  };

  Verdicts(Job& job, const Policy& policy) : job_(job), policy_(policy), batcher_(job.devices().absorber()) {}

  void begin(const Devices::Device& device, size_t expected_items);

  // The result lasts until the next item is added. An item that is given a failure keeps it, whatever its tries show.
  Verdict& add_item(const Label& label);

  // These concern the item that was added last. `key_id` must last until the next begin(). They throw Error.
  void add_try(const Key& key, std::string_view key_id, const Message& message, ByteView signature) {
    note(key_id, batcher_.add(key, message, signature));
  }
  // The same message, which must be whole, under each key.
  void add_tries(const KeyList& keys, const Message& message, ByteView signature);

  size_t tries() const { return tries_.size(); }

  // May come before settle(). Verifies, and has `add(item)` add the other tries of each item that then needs them.
  void try_others(size_t most_tries, const std::function<void(size_t item)>& add);

  // Verifies. The verdicts are in the items' order.
  std::span<const Verdict> settle();
  // The same, and enters each in the ledger.
  void settle(Page& page);

 private:
  struct Try {
    size_t item;
    std::string_view key_id;
    Ticket ticket;
  };

  void note(std::string_view key_id, Ticket ticket) { tries_.push_back({current_, key_id, ticket}); }
  void verify_tries();

  Job& job_;
  const Policy& policy_;
  Batcher batcher_;
  const Devices::Device* device_ = nullptr;
  std::vector<Verdict> items_;
  std::vector<Try> tries_;
  size_t current_ = 0;  // the item that is given tries
};

}  // namespace pqsign
