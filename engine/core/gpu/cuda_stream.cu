#include <limits>
#include <string>

#include "engine/core/base/error.h"
#include "engine/core/gpu/checksum.h"
#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/core/gpu/small_copy.h"
#include "engine/core/memory/huge_pages.h"

namespace pqsign::cuda {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw DeviceError(std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status),
                    status == cudaErrorMemoryAllocation ? "lower {--batch-size} or {--streams}, or use {--device} cpu"
                                                        : "use {--device} cpu, and check the GPU with nvidia-smi");
}

// CUDA pins memory through the calling thread's current GPU. Where none was chosen, it would open a context on GPU 0.
// In an unnamed namespace, nvcc would put a hash of this file's path into the class's name, and so into the program.
class PinnedMemory final : public std::pmr::memory_resource {
 public:
  explicit PinnedMemory(int device) : device_(device) {}

 private:
  void* do_allocate(size_t size, size_t /*alignment*/) override {
    size = divide_up(size, huge_page_size) * huge_page_size;
    Owned<char, std::free> memory = allocate_huge_pages(size);
    std::memset(memory.get(), 0, size);  // faults it in on this thread, not under the driver's lock
    check(cudaSetDevice(device_), "select the GPU");
    check(cudaHostRegister(memory.get(), size, cudaHostRegisterPortable), "pin host memory");
    return memory.release();
  }

  // Memory that stays pinned is not freed, since the GPU may still reach it.
  void do_deallocate(void* memory, size_t /*size*/, size_t /*alignment*/) override {
    if (cudaSetDevice(device_) == cudaSuccess && cudaHostUnregister(memory) == cudaSuccess) std::free(memory);
  }

  bool do_is_equal(const memory_resource& other) const noexcept override {
    return dynamic_cast<const PinnedMemory*>(&other) != nullptr;
  }

  int device_;
};

std::pmr::memory_resource& pinned_memory(int device) {
  static std::vector<PinnedMemory> resources = [] {  // it never changes after this
    int count = 0;
    check(cudaGetDeviceCount(&count), "count the GPUs");
    std::vector<PinnedMemory> all;
    all.reserve(count);
    for (int index = 0; index < count; ++index) all.emplace_back(index);
    return all;
  }();
  return resources.at(device);
}

CudaStream::CudaStream(int device) : device_(device) {
  make_current();
  int processors = 0;
  check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device), "describe the GPU");
  multiprocessors_ = processors;
  check(cudaDeviceGetStreamPriorityRange(&lowest_priority_, &highest_priority_), "describe the GPU");

  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  pool_.reset(pool);
  uint64_t keep_all = std::numeric_limits<uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_all), "set up a memory pool");

  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream);

  // A waiting thread sleeps, and leaves its core to parsing and encoding.
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming), "create an event");
  finished_.reset(event);

  SmallResults* results = nullptr;
  check(cudaMallocHost(&results, sizeof *results), "pin host memory");
  results_.reset(results);
}

// The members go after this, and would otherwise be released through GPU 0.
CudaStream::~CudaStream() { cudaSetDevice(device_); }

void CudaStream::make_current() const { check(cudaSetDevice(device_), "select the GPU"); }

void* CudaStream::allocate_bytes(size_t size, gpu::Secrecy secrecy) {
  buffers_.reserve(buffers_.size() + 1);
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, size + gpu::buffer_slack, pool_.get(), stream_.get()), "allocate GPU memory");
  buffers_.push_back({memory, size, secrecy});
  return memory;
}

void CudaStream::copy_in(void* device, const void* host, size_t size) {
  if (size > 0) check(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, stream_.get()), "copy to the GPU");
}

bool CudaStream::copy_by_kernel(void* to, const void* from, size_t size) {
  const auto as_a_kernel_sees = [](const void* address) {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, address), "describe memory");
    return attributes.type == cudaMemoryTypeUnregistered ? nullptr : attributes.devicePointer;
  };
  if (!gpu::SmallCopy{to, from, size}.possible()) return false;
  const gpu::SmallCopy copy{as_a_kernel_sees(to), as_a_kernel_sees(from), size};
  if (copy.to == nullptr || copy.from == nullptr) return false;
  launch(copy);
  return true;
}

// Only once: a batch launches dozens of kernels, and all threads' calls to CUDA take turns.
void CudaStream::set_up(const void* kernel) {
  if (kernels_set_up_.contains(kernel)) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, shared_memory_percent),
        "set up a kernel");
  kernels_set_up_.insert(kernel);
}

void CudaStream::zero(void* device, size_t size) { launch(zero_kernel().with(device, size)); }

void CudaStream::download(ByteSpan host, const uint8_t* device) {
  check(cudaMemcpyAsync(host.data(), device, host.size(), cudaMemcpyDeviceToHost, stream_.get()), "copy from the GPU");
}

const uint64_t* CudaStream::queue_checksum(const uint8_t* device, size_t size) {
  gpu::download_checksum(*this, device, size, results_->checksum);
  return &results_->checksum;
}

uint32_t CudaStream::finish(const uint32_t* watched) {
  uint32_t& value = results_->watched;
  value = 0;
  if (watched != nullptr) {
    download_overtaking({reinterpret_cast<uint8_t*>(&value), sizeof value}, reinterpret_cast<const uint8_t*>(watched));
  }
  wipe_secrets();
  check(release_and_wait(), "finish a batch");
  return value;
}

void CudaStream::wipe_secrets() {
  gpu::Zero wipe = zero_kernel();
  for (const Buffer& buffer : buffers_) {
    if (buffer.secrecy == gpu::Secrecy::Public) continue;
    if (wipe.count == gpu::Zero::most_arrays) launch(std::exchange(wipe, zero_kernel()));
    wipe = wipe.with(buffer.memory, buffer.size);
  }
  if (wipe.count > 0) launch(wipe);
  for (Buffer& buffer : buffers_) buffer.secrecy = gpu::Secrecy::Public;
}

void CudaStream::abandon() noexcept {
  release_and_wait();  // the caller already has an error to report
}

// Goes on after a failure, so that as much as possible of what is still secret is wiped, and returns the first one.
cudaError_t CudaStream::release_and_wait() noexcept {
  cudaError_t first = cudaSuccess;
  const auto note = [&](cudaError_t status) { first = first == cudaSuccess ? status : first; };
  for (const Buffer& buffer : buffers_) {
    if (buffer.secrecy == gpu::Secrecy::Secret) note(cudaMemsetAsync(buffer.memory, 0, buffer.size, stream_.get()));
    note(cudaFreeAsync(buffer.memory, stream_.get()));
  }
  buffers_.clear();
  note(cudaEventRecord(finished_.get(), stream_.get()));
  note(cudaEventSynchronize(finished_.get()));
  return first;
}

}  // namespace pqsign::cuda
