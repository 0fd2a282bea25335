#include "engine/device/devices.h"

#include <algorithm>
#include <charconv>

#include "engine/core/base/error.h"
#include "engine/core/base/threads.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/gpu/cuda.h"
#include "engine/device/gpu/history.h"
#include "engine/device/self_test.h"

namespace pqsign {
namespace {

// One for each work queue that CUDA opens by default. With two queues, signing is slower and verifying no faster.
constexpr unsigned default_streams = 8;
constexpr BatchSizes usual_batch_sizes;

// Enough items to tell what one costs.
constexpr size_t items_to_time = 1024;

// Items that take longer than this show their cost much sooner, and a core is slow to finish even one chunk of them.
constexpr std::chrono::duration<double> slow_item{0.001};
constexpr std::chrono::duration<double> enough_to_time{0.02};

// Once a GPU has done this many times the CPU's items, the cores do more good by feeding it than by working beside it.
constexpr size_t lead_that_spares_the_cpu = 32;

// Starting CUDA, pinning its buffers and stopping it take nearly this long.
constexpr std::chrono::duration<double> work_that_repays_a_gpu{0.6};
constexpr std::chrono::duration<double> quickest_signature{25e-6};  // on a core

}  // namespace

size_t Devices::Device::batch_size_for(Algorithms algorithms) const {
  if (size_given || algorithms.empty()) return batch_size;
  size_t size = SIZE_MAX;
  for (const Algorithm* algorithm : algorithms) {
    size = std::min(size, gpu ? algorithm->batch_sizes.gpu : algorithm->batch_sizes.cpu);
  }
  return size;
}

// The link to a GPU is the bound, and it is idle until the first batch has been gathered.
size_t Devices::Device::batch_size_for_verifying(const Algorithm& algorithm) const {
  constexpr size_t enough_bytes = size_t{12} << 20;
  constexpr size_t fewest_items = 2048;
  const size_t size = batch_size_for(std::array{&algorithm});
  return size_given ? size : std::min(size, std::max(fewest_items, enough_bytes / algorithm.signature_size));
}

Devices::Devices(const DeviceOptions& options, Warn warn, OpenGpu open_gpu)
    : automatic_(options.names == "auto"),
      threads_(options.threads != 0 ? options.threads : cpu::usable_cores()),
      streams_(options.streams != 0 ? options.streams : default_streams),
      batch_size_(options.batch_size),
      warn_(std::move(warn)),
      open_gpu_(std::move(open_gpu)) {
  const std::string names = (automatic_ ? "cpu" : options.names) + ",";
  for (size_t start = 0, comma = 0; (comma = names.find(',', start)) != std::string::npos; start = comma + 1) {
    open(names.substr(start, comma - start));
  }
  if (host_ == nullptr) host_ = &cpu::fastest_path();
}

void Devices::open(const std::string& name) {
  const auto paths = cpu::paths();
  const auto path = std::ranges::find(paths, name == "cpu" ? cpu::fastest_path().name : name, &cpu::Path::name);
  if (path != paths.end()) {
    if (!path->supported)
      throw RequestError("this CPU lacks the instructions of device " + name,
                         "use {--device} cpu; 'pqsign devices' lists what this machine has");
    if (host_ == nullptr) host_ = &*path;
    return add(cpu::open(*path, threads_), false);
  }

  std::optional<int> index;
  if (name.starts_with("cuda:")) {
    const char* end = name.data() + name.size();
    const auto parsed = std::from_chars(name.data() + name.find(':') + 1, end, index.emplace());
    if (parsed.ec != std::errc() || parsed.ptr != end) index.reset();
  }
  if (name != "cuda" && !index) {
    throw RequestError("there is no device called '" + name + "'",
                       "give auto alone, or a comma list; 'pqsign devices' lists what this machine has");
  }
  add(open_gpu_(index, streams_), true);
}

std::unique_ptr<Backend> Devices::open_cuda(std::optional<int> index, unsigned streams) {
  const cuda::Survey survey = cuda::survey();
  for (const cuda::Gpu& gpu : survey.usable) {
    if (index.value_or(gpu.index) != gpu.index) continue;
    std::unique_ptr<Backend> backend = cuda::open(gpu, streams);
    gpu::has_been_opened = true;
    return backend;
  }
  throw RequestError("cannot use device " + (index ? "cuda:" + std::to_string(*index) : "cuda") + ": " +
                         (survey.obstacle.empty() ? "there is no such GPU" : survey.obstacle),
                     "use {--device} cpu; 'pqsign devices' lists what this machine has");
}

void Devices::add(std::unique_ptr<Backend> backend, bool gpu) {
  if (const std::string notice = gpu ? backend->info().notice : ""; !notice.empty() && warn_) warn_(notice);
  const std::lock_guard lock(mutex_);
  Slot& slot = slots_.emplace_back();
  slot.backend = std::move(backend);
  slot.gpu = gpu;
  slot.batch_size = batch_size_ != 0 ? batch_size_ : gpu ? usual_batch_sizes.gpu : usual_batch_sizes.cpu;
  slot.size_given = batch_size_ != 0;
  slot.capacity = gpu ? streams_ : threads_;
}

unsigned Devices::workers() const {
  const std::lock_guard lock(mutex_);
  unsigned count = threads_;
  for (const Slot& slot : slots_) count += slot.gpu ? divide_up(slot.capacity, 4U) : 0;
  return count;
}

// For `auto`, whose first slot is the CPU.
bool Devices::items_are_slow() const {
  const Slot& cpu = slots_.front();
  return automatic_ && cpu.computing > enough_to_time && cpu.computing > slow_item * cpu.items;
}

// Results leave in order, so one chunk of slow items on a core would hold up many on the GPU.
Devices::Slot* Devices::gpu_for_everything() {
  Slot& last = slots_.back();
  return last.gpu && !last.failed && items_are_slow() ? &last : nullptr;
}

const Devices::Device& Devices::choose() {
  const std::lock_guard lock(mutex_);
  if (const Slot* gpu = gpu_for_everything()) return *gpu;
  const bool has_large_batches = batch_size_ > usual_batch_sizes.cpu;  // one on a core would hold up the GPU's too
  Slot& best = *std::ranges::min_element(slots_, {}, [&](const Slot& slot) {
    const bool outruns_cpu =
        automatic_ && (has_large_batches || slot.items > lead_that_spares_the_cpu * slots_.front().items);
    const bool free_gpu = slot.gpu && (outruns_cpu || slot.busy <= slot.capacity);
    return std::tuple(slot.failed, !free_gpu, static_cast<double>(slot.busy) / slot.capacity, slot.turns);
  });
  ++best.turns;
  return best;
}

Devices::Slot& Devices::slot_of(const Device& device) {
  const std::lock_guard lock(mutex_);
  Slot& slot = *std::ranges::find_if(slots_, [&](const Device& candidate) { return &candidate == &device; });
  return slot.failed ? slots_.front() : slot;
}

void Devices::run(const Device& device, Algorithms algorithms, size_t items,
                  const std::function<void(Backend&)>& work) {
  if (items == 0) return;
  Slot& slot = slot_of(device);
  try {
    return run_on(slot, algorithms, items, work);
  } catch (const DeviceError& error) {
    if (!automatic_ || !slot.gpu) throw;
    const std::lock_guard lock(mutex_);
    if (!std::exchange(slot.failed, true)) warn_(std::string(error.what()) + "; going on without the GPU");
  }
  run_on(slot_of(device), algorithms, items, work);
}

void Devices::prepare(const Algorithm& algorithm, const std::function<void(Backend&)>& work) {
  std::unique_lock lock(mutex_);
  const auto cpu = std::ranges::find(slots_, false, &Slot::gpu);
  Slot& slot = cpu != slots_.end() ? *cpu : slots_.front();
  lock.unlock();
  test(slot, std::array{&algorithm});
  work(*slot.backend);
}

void Devices::test(Slot& slot, Algorithms algorithms) {
  const std::lock_guard lock(slot.test_mutex);
  for (const Algorithm* algorithm : algorithms) {
    if (std::ranges::find(slot.tested, algorithm) != slot.tested.end()) continue;
    self_test(*slot.backend, *algorithm);
    slot.tested.push_back(algorithm);
  }
}

// A batch that throws stays counted as busy, which is harmless: the job then ends, or has only the CPU left.
void Devices::run_on(Slot& slot, Algorithms algorithms, size_t items, const std::function<void(Backend&)>& work) {
  test(slot, algorithms);
  std::unique_lock lock(mutex_);
  // A batch of slow items spreads over the idle cores, so even one would spare none.
  cores_freed_.wait(lock,
                    [&] { return !sparing_cores_ || slot.gpu || (slot.busy <= threads_ / 4 && !items_are_slow()); });
  if (const Slot* gpu = slot.gpu ? nullptr : gpu_for_everything()) {
    lock.unlock();
    return run(*gpu, algorithms, items, work);
  }
  ++slot.busy;
  lock.unlock();
  const auto start = std::chrono::steady_clock::now();
  work(*slot.backend);
  lock.lock();
  --slot.busy;
  cores_freed_.notify_one();
  gpu_would_help_ = std::ranges::any_of(algorithms, &Algorithm::gains_by_a_gpu);
  slot.items += items;
  slot.computing += std::chrono::steady_clock::now() - start;
}

void Devices::progress(std::optional<double> items_left) {
  const std::lock_guard lock(mutex_);
  if (!automatic_ || !gpu_would_help_ || starter_.joinable()) return;
  const auto spent = slots_.front().computing / threads_;
  if (items_left) {
    const auto done = static_cast<double>(slots_.front().items);
    if (done < items_to_time && !items_are_slow()) return;
    if (spent / done * *items_left < work_that_repays_a_gpu) return;
    // Busy cores slow the start down, which costs a long job more than they would add to it.
    sparing_cores_ = items_are_slow() || spent / done * *items_left > 4 * work_that_repays_a_gpu;
  } else {
    // A stream of unknown length that keeps the cores busy is taken to last as long again as it has.
    if (spent < work_that_repays_a_gpu / 2 || spent < (std::chrono::steady_clock::now() - opened_) / 2) return;
  }
  starter_ = try_thread([this] { start_gpu(); });
  if (!starter_.joinable()) sparing_cores_ = false;
}

void Devices::foresee_signatures(size_t count) {
  const std::lock_guard lock(mutex_);
  if (!automatic_ || starter_.joinable() || opened_early_.valid()) return;
  if (quickest_signature * count / threads_ < work_that_repays_a_gpu) return;
  opened_early_ = std::async(std::launch::async | std::launch::deferred, open_gpu_, std::nullopt, streams_);
}

void Devices::start_gpu() {
  try {
    add(opened_early_.valid() ? opened_early_.get() : open_gpu_(std::nullopt, streams_), true);
  } catch (const DeviceError& error) {
    warn_(std::string(error.what()) + "; going on without the GPU");
  } catch (const Error&) {
    // Most machines have no GPU, and `auto` says nothing of that.
  }
  const std::lock_guard lock(mutex_);
  sparing_cores_ = false;
  cores_freed_.notify_all();
}

std::vector<Devices::Usage> Devices::usage() const {
  const std::lock_guard lock(mutex_);
  std::vector<Usage> usage;
  usage.reserve(slots_.size());
  for (const Slot& slot : slots_) usage.push_back({slot.backend->info(), slot.items});
  return usage;
}

std::vector<const Devices::Device*> Devices::list() const {
  const std::lock_guard lock(mutex_);
  std::vector<const Device*> devices;
  devices.reserve(slots_.size());
  for (const Slot& slot : slots_) devices.push_back(&slot);
  return devices;
}

}  // namespace pqsign
