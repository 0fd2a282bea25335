#pragma once

#include <atomic>

namespace pqsign::gpu {

// By this process, which then has CUDA's own handler among those that run at exit.
inline std::atomic<bool> has_been_opened = false;

}  // namespace pqsign::gpu
