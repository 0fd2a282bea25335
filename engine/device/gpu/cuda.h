// NVIDIA GPUs. Nothing loads the driver until one of these is called.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/core/scheme/backend.h"

namespace pqsign::cuda {

// Whether this program was built with nvcc.
bool built_in();

struct Gpu {
  int index;
  DeviceInfo info;
};

struct Survey {
  std::vector<Gpu> usable;
  std::string obstacle;  // why there is none, or why one was left out
};

Survey survey();

// Throws DeviceError.
std::unique_ptr<Backend> open(const Gpu& gpu, unsigned streams);

}  // namespace pqsign::cuda
