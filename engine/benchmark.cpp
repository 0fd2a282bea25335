#include "engine/benchmark.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <deque>
#include <future>

#include "engine/batcher.h"
#include "engine/cpu/cpu.h"
#include "engine/error.h"
#include "engine/mldsa/message.h"
#include "engine/random.h"

namespace pqsign {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr size_t distinct_keys = 256;
constexpr size_t message_size = 32;
constexpr size_t sample_size = 16;
// Verification goes round its prepared items only if there are this many, far more than any cache holds.
constexpr size_t items_to_cycle = 65536;

struct KeyPairs {
  Bytes public_keys;
  Bytes private_keys;  // they sign nothing that matters
};

// One batch with all its arrays, in the back end's own memory.
class Prepared {
 public:
  Prepared(Backend& backend, const Benchmark& benchmark, const KeyPairs& keys)
      : benchmark_(benchmark), block_(backend.host_memory()) {
    const Algorithm& algorithm = benchmark.algorithm;
    const size_t count = benchmark.batch_size;
    const bool generating = benchmark.operation == Operation::Keygen;
    const size_t key_count = benchmark.many_keys || generating ? count : 1;
    const size_t item_count = generating ? 0 : count;
    const mldsa::MessageHeader header({}, nullptr);
    const auto stride = static_cast<uint32_t>(header.view().size() + message_size);
    const auto arrays =
        block_.divide(std::array{item_count * sizeof(Item), item_count * stride, key_count * algorithm.public_key_size,
                                 generating ? 0 : key_count * algorithm.private_key_size,
                                 count * (generating ? algorithm.seed_size : algorithm.randomness_size),
                                 item_count * algorithm.signature_size, item_count});
    items_ = {reinterpret_cast<Item*>(arrays[0].data()), item_count};
    std::tie(messages_, public_keys_, private_keys_, randomness_, signatures_, verdicts_) =
        std::tie(arrays[1], arrays[2], arrays[3], arrays[4], arrays[5], arrays[6]);

    fill_random(messages_);
    for (uint32_t i = 0; i < item_count; ++i) {
      items_[i] = {benchmark.many_keys ? i : 0, i * stride, stride, MessageForm::Whole};
      std::ranges::copy(header.view(), &messages_[items_[i].offset]);
    }
    repeat(keys.public_keys, public_keys_);
    repeat(keys.private_keys, private_keys_);
  }

  void run(Backend& backend, Operation operation) {
    if (operation == Operation::Keygen) {
      const WipedOnExit seeds(randomness_);
      fill_random(randomness_);
      backend.generate({benchmark_.algorithm, randomness_, public_keys_, {}});
      last_seed_.assign(randomness_.end() - static_cast<ptrdiff_t>(benchmark_.algorithm.seed_size), randomness_.end());
    } else if (operation == Operation::Sign) {
      ++round_;
      for (const Item& item : items_) std::memcpy(&messages_[item.offset + item.size - 4], &round_, 4);
      sign_batch(backend, batch(items_), {.self_check = benchmark_.self_check}, randomness_, signatures_, verdicts_);
    } else {
      std::ranges::fill(verdicts_, 0);
      backend.verify(batch(items_), signatures_, verdicts_);
    }
  }

  bool results_are_right() const {
    const auto portable = cpu::open(cpu::paths().back());
    if (benchmark_.operation == Operation::Keygen) {
      Bytes expected(benchmark_.algorithm.public_key_size);
      portable->generate({benchmark_.algorithm, last_seed_, expected, {}});
      return std::ranges::equal(expected, public_keys_.last(expected.size()));
    }
    if (benchmark_.operation == Operation::Verify && std::ranges::count(verdicts_, 1) != std::ssize(verdicts_)) {
      return false;
    }
    Bytes verdicts(std::min(sample_size, items_.size()));
    portable->verify(batch(items_.last(verdicts.size())),
                     signatures_.last(verdicts.size() * benchmark_.algorithm.signature_size), verdicts);
    return std::ranges::count(verdicts, 1) == std::ssize(verdicts);
  }

 private:
  static void repeat(ByteView pattern, ByteSpan out) {
    for (size_t at = 0; at < out.size(); at += pattern.size()) {
      std::copy_n(pattern.begin(), std::min(pattern.size(), out.size() - at), &out[at]);
    }
  }

  Batch batch(std::span<const Item> items) const {
    return {benchmark_.algorithm, items, messages_, public_keys_, private_keys_};
  }

  const Benchmark& benchmark_;
  HostBlock block_;
  std::span<Item> items_;
  ByteSpan messages_, public_keys_, private_keys_, randomness_, signatures_, verdicts_;
  SecretBytes last_seed_;
  uint32_t round_ = 0;
};

// One thread's batches.
class Runner {
 public:
  // Runs each batch once, which also warms the device up.
  void prepare(Backend& backend, const Benchmark& benchmark, const KeyPairs& keys) {
    const bool verifying = benchmark.operation == Operation::Verify;
    for (Seconds covered{}; !cycles_ && covered.count() < benchmark.seconds;) {
      Prepared& batch = batches_.emplace_back(backend, benchmark, keys);
      if (verifying) batch.run(backend, Operation::Sign);
      const auto start = Clock::now();
      batch.run(backend, benchmark.operation);
      covered += Clock::now() - start;
      cycles_ = !verifying || batches_.size() * benchmark.batch_size * benchmark.threads >= items_to_cycle;
    }
  }

  void run(Backend& backend, Operation operation, Clock::time_point deadline) {
    const auto start = Clock::now();
    do {
      batches_[done_++ % batches_.size()].run(backend, operation);
    } while (Clock::now() < deadline && (cycles_ || done_ < batches_.size()));
    busy_ = Clock::now() - start;
  }

  size_t done() const { return done_; }
  Seconds busy() const { return busy_; }
  bool results_are_right() const { return batches_.front().results_are_right(); }

 private:
  std::deque<Prepared> batches_;
  bool cycles_ = false;
  size_t done_ = 0;
  Seconds busy_{};
};

template <class Action>
void on_threads(std::vector<Runner>& runners, Action action) {
  std::vector<std::future<void>> threads;
  threads.reserve(runners.size());
  for (Runner& runner : runners) threads.push_back(std::async(std::launch::async, action, std::ref(runner)));
  for (auto& thread : threads) thread.get();
}

}  // namespace

Measurement measure(Backend& backend, const Benchmark& benchmark) {
  const Algorithm& algorithm = benchmark.algorithm;
  Bytes seeds(distinct_keys * algorithm.seed_size);
  fill_random(seeds);
  KeyPairs keys{Bytes(distinct_keys * algorithm.public_key_size), Bytes(distinct_keys * algorithm.private_key_size)};
  backend.generate({algorithm, seeds, keys.public_keys, keys.private_keys});

  std::vector<Runner> runners(benchmark.threads);
  on_threads(runners, [&](Runner& runner) { runner.prepare(backend, benchmark, keys); });
  const auto start = Clock::now();
  const auto deadline = start + std::chrono::duration_cast<Clock::duration>(Seconds(benchmark.seconds));
  on_threads(runners, [&](Runner& runner) { runner.run(backend, benchmark.operation, deadline); });
  const Seconds elapsed = Clock::now() - start;

  double batches = 0;
  Seconds busy{};
  for (const Runner& runner : runners) {
    if (!runner.results_are_right()) throw DeviceError(backend.info().name + " gave a wrong result in the benchmark");
    batches += static_cast<double>(runner.done());
    busy += runner.busy();
  }
  return {batches * static_cast<double>(benchmark.batch_size) / elapsed.count(), 1000 * busy.count() / batches};
}

}  // namespace pqsign
