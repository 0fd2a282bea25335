#include "engine/schemes/falcon/portable.h"

#include "engine/schemes/falcon/kernels.h"

namespace pqsign::falcon {

constexpr cpu::SignatureKernels portable_kernels = Kernels<OneLane, keccak::OneLane, cpu::portable_kernels>::table;

}  // namespace pqsign::falcon
