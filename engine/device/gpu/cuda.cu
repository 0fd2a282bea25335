#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/device/gpu/compatibility.h"
#include "engine/device/gpu/cuda.h"
#include "engine/device/gpu/stream_backend.h"

namespace pqsign::cuda {
namespace {

constexpr int built_architectures[] = {__CUDA_ARCH_LIST__};

DeviceInfo describe(int index, const cudaDeviceProp& properties) {
  DeviceInfo info{"cuda:" + std::to_string(index), properties.name, ""};
  if (!has_machine_code(built_architectures, 100 * properties.major + 10 * properties.minor)) {
    info.notice = "this build has no machine code for the " + info.model +
                  ", so its first use waits while the driver compiles some, which the driver then keeps";
  }
  return info;
}

}  // namespace

bool built_in() { return true; }

Survey survey() {
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess) driver = 0;
  if (const std::string obstacle = driver_obstacle(driver, CUDART_VERSION); !obstacle.empty()) return {{}, obstacle};
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    return {{}, cudaGetErrorString(status)};
  }
  Survey result;
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, index), "describe the GPU");
    if (properties.major >= 8) {
      result.usable.push_back({index, describe(index, properties)});
    } else {
      result.obstacle = std::string(properties.name) + " is older than compute capability 8.0";
    }
  }
  return result;
}

std::unique_ptr<Backend> open(const Gpu& gpu, unsigned streams) {
  return gpu::open_backend(gpu.info, gpu::open_streams<CudaStream>(streams, gpu.index), pinned_memory(gpu.index),
                           [](const Algorithm& algorithm) { return algorithm.kernels.cuda; });
}

}  // namespace pqsign::cuda
