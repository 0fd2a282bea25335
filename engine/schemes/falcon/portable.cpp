#include "engine/schemes/falcon/portable.h"

#include "engine/schemes/falcon/kernels.h"
#include "engine/schemes/falcon/row.h"

namespace pqsign::falcon {

constexpr cpu::Kernels portable_kernels = Kernels<OneLane, keccak::OneLane, keccak::portable_absorber>::table;

}  // namespace pqsign::falcon
