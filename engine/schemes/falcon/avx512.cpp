#include "engine/core/lanes/avx512.h"

#include "engine/schemes/falcon/kernels.h"

namespace pqsign::falcon {

constexpr cpu::SignatureKernels avx512_kernels = Kernels<lanes::Avx512, lanes::Avx512, cpu::avx512_kernels>::table;

}  // namespace pqsign::falcon
