#include "tests/support/workload.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "engine/core/scheme/message.h"
#include "engine/device/cpu/cpu.h"

namespace pqsign::test {

Bytes random_bytes(std::mt19937& random, size_t size) {
  Bytes bytes(size);
  std::ranges::generate(bytes, [&] { return static_cast<uint8_t>(random()); });
  return bytes;
}

void in_parallel(size_t total, size_t step, const std::function<void(size_t, size_t)>& action) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t first = 0; (first = next.fetch_add(step)) < total;) action(first, std::min(step, total - first));
  };
  std::vector<std::future<void>> threads(std::min<size_t>(divide_up(total, step), std::max(2U, cpu::usable_cores())));
  for (auto& thread : threads) thread = std::async(std::launch::async, work);
  for (auto& thread : threads) thread.get();
}

Backend& oracle() {
  static const auto portable = cpu::open(cpu::paths().back());
  return *portable;
}

Workload Workload::seeded(const Algorithm& algorithm, size_t item_count, size_t key_count, bool hedged) {
  std::mt19937 random(algorithm.set + key_count);
  Workload work{algorithm, Bytes(key_count * algorithm.public_key_size), Bytes(key_count * algorithm.private_key_size)};
  oracle().generate(
      {algorithm, random_bytes(random, key_count * algorithm.seed_size), work.public_keys, work.private_keys});
  for (size_t i = 0; i < item_count; ++i) {
    const bool hashed = i % 7 == 3 && algorithm.messages->hashed_size != 0;
    const size_t size = hashed        ? algorithm.messages->hashed_size
                        : i % 50 == 9 ? random() % 3000
                                      : (i + 68) % 300;  // the first cross a block's end
    const auto key = static_cast<uint32_t>(random() % key_count);
    const Bytes message = random_bytes(random, size);
    work.add(key, hashed ? MessageForm::Hashed : MessageForm::Whole, message,
             hedged ? random_bytes(random, algorithm.randomness_size) : Bytes(algorithm.randomness_size));
  }
  return work;
}

void Workload::add(uint32_t key, MessageForm form, ByteView message, ByteView rnd) {
  items.push_back({key, static_cast<uint32_t>(messages.size()), static_cast<uint32_t>(message.size()), form});
  append(messages, message);
  append(randomness, rnd);
}

Batch Workload::batch(size_t first, size_t count) const {
  return {algorithm, std::span(items).subspan(first, count), messages, public_keys, private_keys};
}

Bytes Workload::sign(Backend& backend, size_t step) const {
  const size_t size = algorithm.signature_size;
  Bytes signatures(items.size() * size, 0xee);
  in_parallel(items.size(), step, [&](size_t first, size_t count) {
    backend.sign(batch(first, count),
                 ByteView(randomness).subspan(first * algorithm.randomness_size, count * algorithm.randomness_size),
                 ByteSpan(signatures).subspan(first * size, count * size));
  });
  return signatures;
}

Bytes Workload::verify(Backend& backend, ByteView signatures, size_t step) const {
  const size_t size = algorithm.signature_size;
  Bytes verdicts(items.size(), 0xee);
  in_parallel(items.size(), step, [&](size_t first, size_t count) {
    backend.verify(batch(first, count), signatures.subspan(first * size, count * size),
                   ByteSpan(verdicts).subspan(first, count));
  });
  return verdicts;
}

ptrdiff_t first_difference(ByteView a, ByteView b, size_t size) {
  if (std::ranges::equal(a, b)) return -1;
  return (std::ranges::mismatch(a, b).in1 - a.begin()) / static_cast<ptrdiff_t>(size);
}

}  // namespace pqsign::test
