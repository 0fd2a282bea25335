#include "engine/core/lanes/avx512.h"

#include "engine/schemes/slhdsa/lanes/kernels.h"
#include "engine/schemes/slhdsa/row.h"

namespace pqsign::slhdsa {

constexpr cpu::Kernels avx512_kernels = LaneKernels<lanes::Avx512>::table;

}  // namespace pqsign::slhdsa
