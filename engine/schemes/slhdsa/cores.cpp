#include "engine/schemes/slhdsa/cores.h"

#include <atomic>
#include <numeric>

#include "engine/core/base/secret.h"
#include "engine/core/base/threads.h"
#include "engine/schemes/slhdsa/lanes/operations.h"
#include "engine/schemes/slhdsa/plan.h"

namespace pqsign::slhdsa::cores {
namespace {

// A thread takes a run of tasks at a time, of about this many hashes in each lane.
constexpr uint32_t hashes_in_a_run = 256;
constexpr uint32_t longest_run = 32 * most_lanes;

// Fewer do not repay the start of a thread.
constexpr uint32_t hashes_for_a_thread = 1024;

uint32_t hashes_in_a_task(const Step& step) {
  switch (step.operation) {
    case Operation::WotsPublicKey: return step.space.p.len() * w;
    case Operation::ForsNode: return 3U << step.level;
    default: return w / 2;
  }
}

class CoresMachine final : public Machine {
 public:
  CoresMachine(OperationsOf operations_of, const Algorithm& algorithm, unsigned threads)
      : operations_(operations_of(Parameters::of(algorithm.set))), threads_(threads) {}

  size_t memory_budget() const override { return size_t{8} << 20; }
  uint8_t* allocate(size_t size) override { return buffers_.emplace_back(size).data(); }
  const uint8_t* upload(ByteView bytes, pqsign::gpu::Secrecy /*secrecy*/) override { return bytes.data(); }
  void download(ByteSpan host, const uint8_t* own) override { std::copy_n(own, host.size(), host.begin()); }
  void finish() override { buffers_.clear(); }

  void run(const Step& step) override {
    if (!hashes(step.operation)) {
      for (uint32_t i = 0; i < step.tasks; ++i) copy_or_compare(step.operation, step.task(i), step.space.p.n);
      return;
    }
    const uint32_t lanes = operations_.lanes;
    const uint32_t run_size = std::min(lanes * divide_up(hashes_in_a_run, hashes_in_a_task(step)), longest_run);
    std::atomic<uint32_t> next = 0;
    const auto work = [&] {
      for (uint32_t first = 0; (first = next.fetch_add(run_size)) < step.tasks;) {
        perform(step, first, std::min(run_size, step.tasks - first));
      }
    };
    const size_t busy_threads = size_t{step.tasks} / lanes * hashes_in_a_task(step) / hashes_for_a_thread;
    const auto help = [&] {
      const StackWiper wiper;
      work();
    };
    Crew crew;
    while (crew.size() + 1 < std::min<size_t>(threads_, busy_threads)) {
      if (!crew.add(help)) break;
    }
    work();
  }

 private:
  // The lanes all wait for their longest chain, so the tasks are sorted by length, by counting.
  __attribute__((noinline)) void perform(const Step& step, uint32_t first, uint32_t count) const {
    std::array<Task, longest_run> unsorted;
    std::array<Task, longest_run + most_lanes> tasks;
    const auto length = [&](const Task& task) { return step.operation == Operation::Chain ? task.count : 0; };
    std::array<uint32_t, w + 1> starts{};
    for (uint32_t i = 0; i < count; ++i) {
      unsorted[i] = step.task(first + i);
      ++starts[length(unsorted[i]) + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (uint32_t i = 0; i < count; ++i) tasks[starts[length(unsorted[i])]++] = unsorted[i];

    // Spare lanes repeat a task. They read before any lane writes, so that is harmless where it works in place.
    std::fill_n(&tasks[count], operations_.lanes, tasks[count - 1]);
    for (uint32_t i = 0; i < count; i += operations_.lanes) {
      operations_.perform[static_cast<size_t>(step.operation)](&tasks[i]);
    }
    for (uint32_t i = 0; i < count; ++i) declassify(tasks[i].out, step.space.p.n);  // as task.h says
  }

  const LaneOperations operations_;
  const unsigned threads_;
  std::vector<Bytes> buffers_;
};

}  // namespace

void generate(OperationsOf operations_of, const KeyBatch& batch) {
  CoresMachine machine(operations_of, batch.algorithm, batch.threads);
  plan::generate(machine, batch);
}

void sign(OperationsOf operations_of, const Batch& batch, ByteView randomness, ByteSpan signatures) {
  CoresMachine machine(operations_of, batch.algorithm, batch.threads);
  plan::sign(machine, batch, randomness, signatures);
}

void verify(OperationsOf operations_of, const Batch& batch, ByteView signatures, ByteSpan verdicts) {
  CoresMachine machine(operations_of, batch.algorithm, batch.threads);
  plan::verify(machine, batch, signatures, verdicts);
}

}  // namespace pqsign::slhdsa::cores
