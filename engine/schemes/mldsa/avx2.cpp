#include "engine/core/lanes/avx2.h"

#include "engine/schemes/mldsa/row.h"
#include "engine/schemes/mldsa/simd/kernels.h"

namespace pqsign::mldsa {

constexpr cpu::Kernels avx2_kernels = simd::Kernels<lanes::Avx2>::table;

}  // namespace pqsign::mldsa
