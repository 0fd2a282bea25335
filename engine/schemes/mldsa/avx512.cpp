#include "engine/core/lanes/avx512.h"

#include "engine/schemes/mldsa/row.h"
#include "engine/schemes/mldsa/simd/kernels.h"

namespace pqsign::mldsa {

constexpr cpu::Kernels avx512_kernels = simd::Kernels<lanes::Avx512>::table;

}  // namespace pqsign::mldsa
