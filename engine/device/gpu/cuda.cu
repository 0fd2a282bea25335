#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/device/gpu/cuda.h"
#include "engine/device/gpu/stream_backend.h"

namespace pqsign::cuda {

bool built_in() { return true; }

Survey survey() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) return {{}, "no NVIDIA driver is installed"};
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    return {{}, cudaGetErrorString(status)};
  }
  Survey result;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describe the GPU");
    if (properties.major >= 8) {
      result.usable.push_back({index, {"cuda:" + std::to_string(index), properties.name}});
    } else {
      result.obstacle = std::string(properties.name) + " is older than compute capability 8.0";
    }
  }
  return result;
}

std::unique_ptr<Backend> open(const Gpu& gpu, unsigned streams) {
  return gpu::open_backend(gpu.info, gpu::open_streams<CudaStream>(streams, gpu.index), pinned_memory(),
                           [](const Algorithm& algorithm) { return algorithm.kernels.cuda; });
}

}  // namespace pqsign::cuda
