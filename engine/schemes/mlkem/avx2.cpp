#include "engine/core/lanes/avx2.h"

#include "engine/schemes/mlkem/row.h"
#include "engine/schemes/mlkem/simd/kem.h"

namespace pqsign::mlkem {

constexpr cpu::Kernels avx2_kernels = simd::kernels<lanes::Avx2>();

}  // namespace pqsign::mlkem
