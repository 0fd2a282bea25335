#include "engine/core/lanes/avx2.h"

#include "engine/core/hashes/sha2/lanes.h"

namespace pqsign::sha2 {

constexpr Kernels avx2_kernels = {InLanes<lanes::Avx2, Sha256>::kernel(), InLanes<lanes::Avx2, Sha512>::kernel()};

}  // namespace pqsign::sha2
