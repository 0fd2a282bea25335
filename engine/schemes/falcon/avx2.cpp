#include "engine/core/lanes/avx2.h"

#include "engine/schemes/falcon/kernels.h"

namespace pqsign::falcon {

constexpr cpu::SignatureKernels avx2_kernels = Kernels<lanes::Avx2, lanes::Avx2, cpu::avx2_kernels>::table;

}  // namespace pqsign::falcon
