#include "engine/core/lanes/avx2.h"

#include "engine/device/cpu/lane_kernels.h"

namespace pqsign::cpu {

constexpr Kernels avx2_kernels = lane_kernels<lanes::Avx2>(falcon::avx2_kernels, mlkem::avx2_kernels);

}  // namespace pqsign::cpu
