// What a build for CUDA needs of the driver and of the GPU.
#pragma once

#include <algorithm>
#include <span>
#include <string>

namespace pqsign::cuda {

// Versions are numbered as CUDA does: 12040 for 12.4. Empty if the driver will do, which it does for any runtime of its
// own major version or an older one.
inline std::string driver_obstacle(int driver, int runtime) {
  if (driver == 0) return "no NVIDIA driver is installed";
  if (driver / 1000 >= runtime / 1000) return "";
  return "the NVIDIA driver is too old: it is for CUDA " + std::to_string(driver / 1000) + "." +
         std::to_string(driver % 1000 / 10) + ", and this build needs one for CUDA " + std::to_string(runtime / 1000) +
         " or later";
}

// Architectures are numbered as nvcc does: 860 for 8.6. Machine code runs on the later ones of its own major version.
inline bool has_machine_code(std::span<const int> built, int architecture) {
  return std::ranges::any_of(built, [&](int code) { return code / 100 == architecture / 100 && code <= architecture; });
}

}  // namespace pqsign::cuda
