#include "engine/device/benchmark.h"

#include <chrono>
#include <future>

#include "engine/core/base/error.h"
#include "engine/core/base/random.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/prepared_batch.h"

namespace pqsign {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr size_t most_distinct_keys = 256;
// Verification and decapsulation go round their prepared items only if there are this many, more than any cache holds.
constexpr size_t items_to_cycle = 65536;

// Whether an item takes so long that a cache cannot matter. It would also take minutes to sign that many.
bool outlasts_fetching(const Algorithm& algorithm) { return algorithm.batch_sizes.cpu <= 16; }

// One thread's batches.
class Runner {
 public:
  // Runs each batch once, which also warms the device up.
  void prepare(Backend& backend, const Benchmark& benchmark, const KeyPairs& keys) {
    const bool same_inputs = benchmark.operation == Operation::Verify || benchmark.operation == Operation::Decaps;
    for (Seconds covered{}; !cycles_ && covered.count() < benchmark.seconds;) {
      batches_.push_back(PreparedBatch::make(backend, benchmark, keys));
      const auto start = Clock::now();
      batches_.back()->run(backend);
      covered += Clock::now() - start;
      cycles_ = !same_inputs || outlasts_fetching(benchmark.algorithm) ||
                batches_.size() * benchmark.batch_size * benchmark.threads >= items_to_cycle;
    }
  }

  void run(Backend& backend, Clock::time_point deadline) {
    const auto start = Clock::now();
    do {
      batches_[done_++ % batches_.size()]->run(backend);
    } while (Clock::now() < deadline && (cycles_ || done_ < batches_.size()));
    busy_ = Clock::now() - start;
  }

  size_t done() const { return done_; }
  Seconds busy() const { return busy_; }
  bool results_are_right() const { return batches_.front()->agrees_with(*cpu::open(cpu::paths().back())); }

 private:
  std::vector<std::unique_ptr<PreparedBatch>> batches_;
  bool cycles_ = false;
  size_t done_ = 0;
  Seconds busy_{};
};

// Fewer threads would not serve here: the figure is said to be for so many.
template <class Action>
void on_threads(std::vector<Runner>& runners, Action action) {
  std::vector<std::future<void>> threads;
  threads.reserve(runners.size());
  try {
    for (Runner& runner : runners) threads.push_back(std::async(std::launch::async, action, std::ref(runner)));
  } catch (const std::system_error&) {
    throw SystemError("cannot start " + std::to_string(runners.size()) + " threads", "lower {--threads}");
  }
  for (auto& thread : threads) thread.get();
}

}  // namespace

Measurement measure(Backend& backend, const Benchmark& benchmark) {
  const Algorithm& algorithm = benchmark.algorithm;
  const size_t distinct_keys = benchmark.many_keys ? std::min(benchmark.batch_size, most_distinct_keys) : 1;
  Bytes seeds(distinct_keys * algorithm.seed_size);
  fill_random(seeds);
  KeyPairs keys{Bytes(distinct_keys * algorithm.public_key_size), Bytes(distinct_keys * algorithm.private_key_size)};
  backend.generate({algorithm, seeds, keys.public_keys, keys.private_keys});

  std::vector<Runner> runners(benchmark.threads);
  on_threads(runners, [&](Runner& runner) { runner.prepare(backend, benchmark, keys); });
  const auto start = Clock::now();
  const auto deadline = start + std::chrono::duration_cast<Clock::duration>(Seconds(benchmark.seconds));
  on_threads(runners, [&](Runner& runner) { runner.run(backend, deadline); });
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
