#include "engine/core/lanes/avx512.h"

#include "engine/device/cpu/lane_kernels.h"

namespace pqsign::cpu {

constexpr Kernels avx512_kernels = lane_kernels<lanes::Avx512>(falcon::avx512_kernels, mlkem::avx512_kernels);

}  // namespace pqsign::cpu
