#include "engine/core/lanes/avx512.h"

#include "engine/schemes/falcon/kernels.h"
#include "engine/schemes/falcon/row.h"

namespace pqsign::falcon {

constexpr cpu::Kernels avx512_kernels = Kernels<lanes::Avx512, lanes::Avx512, keccak::avx512_absorber>::table;

}  // namespace pqsign::falcon
