#include "engine/core/lanes/avx512.h"

#include "engine/schemes/mlkem/row.h"
#include "engine/schemes/mlkem/simd/kem.h"

namespace pqsign::mlkem {

constexpr cpu::Kernels avx512_kernels = simd::kernels<lanes::Avx512>();

}  // namespace pqsign::mlkem
