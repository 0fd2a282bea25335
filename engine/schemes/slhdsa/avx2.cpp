#include "engine/core/lanes/avx2.h"

#include "engine/schemes/slhdsa/lanes/kernels.h"
#include "engine/schemes/slhdsa/row.h"

namespace pqsign::slhdsa {

constexpr cpu::Kernels avx2_kernels = LaneKernels<lanes::Avx2>::table;

}  // namespace pqsign::slhdsa
