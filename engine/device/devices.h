// The back ends that share one job: which to open, which takes the next chunk, and what happens when one fails.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "engine/device/cpu/cpu.h"

namespace pqsign {

// A zero asks for the default.
struct DeviceOptions {
  std::string names = "auto";  // or a comma list of cpu, cpu:PATH, cuda and cuda:N
  unsigned threads = 0;
  unsigned streams = 0;
  size_t batch_size = 0;
};

class Devices {
 public:
  struct Device {
    std::unique_ptr<Backend> backend;
    bool gpu = false;
    size_t batch_size = 0;    // for most algorithms
    bool size_given = false;  // by the options
    unsigned capacity = 0;    // how many batches keep it busy

    // The size that was given, or else the smallest that these rows ask for.
    size_t batch_size_for(Algorithms algorithms) const;

    // The same, or fewer, for signatures that are gathered from memory and verified.
    size_t batch_size_for_verifying(const Algorithm& algorithm) const;
  };

  // Opens the GPU of that index, or the first. Throws Error if there is none, and DeviceError if it fails.
  using OpenGpu = std::function<std::unique_ptr<Backend>(std::optional<int> index, unsigned streams)>;
  using Warn = std::function<void(const std::string&)>;

  // Throws Error if a device that is named is absent. `auto` opens the CPU alone, until progress() shows the need.
  Devices(const DeviceOptions& options, Warn warn, OpenGpu open_gpu = open_cuda);

  // The threads that can be kept busy: one for each core, and some more to wait for each GPU. It may grow.
  unsigned workers() const;
  unsigned threads() const { return threads_; }

  // For hashing on the host: long messages, and the trees of logs.
  const keccak::Absorber& absorber() const { return host_->absorber; }
  const sha2::Kernels* sha2() const { return host_->sha2; }

  // The device for the next chunk: a GPU unless batches are queueing for it, else the least busy. Once `auto` has
  // a GPU, that gets all the work where an item takes a core a millisecond or more, or batches are large for a core.
  const Device& choose();

  // Runs a batch of `items` on the device, once it has passed its known-answer test for each of `algorithms`. If a GPU
  // that `auto` added fails, the batch and the rest of the job go to the CPU.
  void run(const Device& device, Algorithms algorithms, size_t items, const std::function<void(Backend&)>& work);

  // Runs work that precedes the job's items, such as deriving its keys, after the same test. It goes to a CPU if one
  // was named, and counts towards no usage.
  void prepare(const Algorithm& algorithm, const std::function<void(Backend&)>& work);

  // Tells `auto` about how many items are left, where that is known, so that it can start a GPU if that would pay.
  void progress(std::optional<double> items_left);

  // Tells `auto` that so many signatures will be asked for, once other work is done. If they would repay a GPU even
  // with the quickest scheme, one is opened meanwhile. It is still used only if progress() shows the need.
  void foresee_signatures(size_t count);

  struct Usage {
    DeviceInfo info;
    size_t items;
  };
  std::vector<Usage> usage() const;

  // The devices open now, in the order named.
  std::vector<const Device*> list() const;

 private:
  struct Slot : Device {
    unsigned busy = 0;
    size_t items = 0;
    std::chrono::duration<double> computing{};
    size_t turns = 0;
    bool failed = false;
    std::mutex test_mutex;
    std::vector<const Algorithm*> tested;
  };

  static std::unique_ptr<Backend> open_cuda(std::optional<int> index, unsigned streams);
  void open(const std::string& name);
  void add(std::unique_ptr<Backend> backend, bool gpu);
  void start_gpu();
  bool items_are_slow() const;  // these two need the lock
  Slot* gpu_for_everything();
  Slot& slot_of(const Device& device);
  void run_on(Slot& slot, Algorithms algorithms, size_t items, const std::function<void(Backend&)>& work);
  static void test(Slot& slot, Algorithms algorithms);

  const bool automatic_;
  const unsigned threads_;
  const unsigned streams_;
  const size_t batch_size_;
  const Warn warn_;
  const OpenGpu open_gpu_;
  const std::chrono::steady_clock::time_point opened_ = std::chrono::steady_clock::now();
  const cpu::Path* host_ = nullptr;

  mutable std::mutex mutex_;
  std::deque<Slot> slots_;
  bool gpu_would_help_ = false;  // with the batch that finished last
  bool sparing_cores_ = false;   // for the thread that starts the GPU
  std::condition_variable cores_freed_;
  std::future<std::unique_ptr<Backend>> opened_early_;
  std::jthread starter_;  // last, so that it is joined before the rest is destroyed
};

}  // namespace pqsign
