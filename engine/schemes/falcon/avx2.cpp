#include "engine/core/lanes/avx2.h"

#include "engine/schemes/falcon/kernels.h"
#include "engine/schemes/falcon/row.h"

namespace pqsign::falcon {

constexpr cpu::Kernels avx2_kernels = Kernels<lanes::Avx2, lanes::Avx2, keccak::avx2_absorber>::table;

}  // namespace pqsign::falcon
