// The owners of CUDA's resources, and the launcher of kernels.
#pragma once

#include <cuda_runtime.h>

#include <memory>
#include <memory_resource>
#include <set>
#include <type_traits>
#include <vector>

#include "engine/core/base/owned.h"
#include "engine/core/gpu/simt.h"
#include "engine/core/gpu/stream.h"
#include "engine/core/gpu/zero.h"

namespace pqsign::cuda {

// Throws DeviceError unless `status` is success.
void check(cudaError_t status, const char* action);

// Page-locked host memory that every GPU can reach. Only `device` is opened for it.
std::pmr::memory_resource& pinned_memory(int device);

template <class Kernel>
__global__ __launch_bounds__(gpu::block_threads, Kernel::blocks_per_sm) void run_kernel(const Kernel kernel) {
  using Shared = typename Kernel::Shared;
  constexpr unsigned words = divide_up(sizeof(Shared), sizeof(uint4));
  __shared__ uint4 memory[words];
  kernel(*reinterpret_cast<Shared*>(memory));
  if constexpr (!std::is_empty_v<Shared>) {
    __syncthreads();
    auto* wiped = reinterpret_cast<volatile uint64_t*>(memory);
    for (unsigned i = threadIdx.x; i < 2 * words; i += blockDim.x) wiped[i] = 0;
  }
}

// Kernels that want different splits between shared memory and cache cannot share a multiprocessor, so all ask alike.
constexpr int shared_memory_percent = 43;

class CudaStream : public gpu::Stream {
 public:
  explicit CudaStream(int device);
  ~CudaStream() override;

  // CUDA's current device belongs to the thread, and any thread may take up a stream.
  void make_current() const final;

  // Short kernels overtake those of other streams that hold a multiprocessor for milliseconds.
  template <class Kernel>
  void launch(const Kernel& kernel) {
    set_up(reinterpret_cast<const void*>(run_kernel<Kernel>));
    cudaLaunchAttribute priority{};
    priority.id = cudaLaunchAttributePriority;
    priority.val.priority = gpu::runs_long<Kernel> ? lowest_priority_ : highest_priority_;
    const cudaLaunchConfig_t configuration{.gridDim = kernel.blocks(),
                                           .blockDim = gpu::block_threads,
                                           .dynamicSmemBytes = 0,
                                           .stream = stream_.get(),
                                           .attrs = &priority,
                                           .numAttrs = 1};
    check(cudaLaunchKernelEx(&configuration, run_kernel<Kernel>, kernel), "launch a kernel");
  }

  uint32_t multiprocessors() const override { return multiprocessors_; }
  void zero(void* device, size_t size) override;
  void download(ByteSpan host, const uint8_t* device) override;
  uint32_t finish(const uint32_t* watched) override;
  void abandon() noexcept override;

 protected:
  cudaStream_t handle() const { return stream_.get(); }
  void wait() const { check(cudaStreamSynchronize(handle()), "wait for the GPU"); }

 private:
  struct Buffer {
    void* memory;
    size_t size;
    gpu::Secrecy secrecy;
  };

  // In pinned memory, and aligned for a kernel to write.
  struct SmallResults {
    alignas(gpu::Quad) uint64_t checksum;
    alignas(gpu::Quad) uint32_t watched;
  };

  void* allocate_bytes(size_t size, gpu::Secrecy secrecy) override;
  void copy_in(void* device, const void* host, size_t size) override;
  bool copy_by_kernel(void* to, const void* from, size_t size) override;
  const uint64_t* queue_checksum(const uint8_t* device, size_t size) override;
  void set_up(const void* kernel);
  gpu::Zero zero_kernel() const { return {.most_blocks = 4 * multiprocessors_}; }
  void wipe_secrets();
  cudaError_t release_and_wait() noexcept;

  int device_;
  uint32_t multiprocessors_;
  int lowest_priority_ = 0;
  int highest_priority_ = 0;
  // A pool for each stream: memory shared between streams would make one wait for another.
  Owned<CUmemPoolHandle_st, cudaMemPoolDestroy> pool_;
  Owned<CUstream_st, cudaStreamDestroy> stream_;
  Owned<CUevent_st, cudaEventDestroy> finished_;
  Owned<SmallResults, cudaFreeHost> results_;
  std::vector<Buffer> buffers_;
  std::set<const void*> kernels_set_up_;
};

}  // namespace pqsign::cuda
