// Batches that own their arrays.
#pragma once

#include <functional>
#include <random>

#include "engine/core/scheme/backend.h"

namespace pqsign::test {

Bytes random_bytes(std::mt19937& random, size_t size);

// Calls `action(first, count)` on all cores, for runs of `step` that together cover [0, total).
void in_parallel(size_t total, size_t step, const std::function<void(size_t, size_t)>& action);

Backend& oracle();

struct Workload {
  const Algorithm& algorithm;
  Bytes public_keys;
  Bytes private_keys;
  std::vector<Item> items;
  Bytes messages;
  Bytes randomness;

  // Messages of mixed lengths and forms, with keys from the oracle, used in no order.
  static Workload seeded(const Algorithm& algorithm, size_t item_count, size_t key_count, bool hedged);

  void add(uint32_t key, MessageForm form, ByteView message, ByteView rnd);

  Batch batch(size_t first, size_t count) const;
  Batch batch() const { return batch(0, items.size()); }

  // In batches of `step`, from several threads.
  Bytes sign(Backend& backend, size_t step = 4096) const;
  Bytes verify(Backend& backend, ByteView signatures, size_t step = 4096) const;
};

// The index of the first element of `size` bytes that differs, or -1. It reads better in a failure than megabytes do.
ptrdiff_t first_difference(ByteView a, ByteView b, size_t size);

}  // namespace pqsign::test
