#include "engine/core/lanes/avx512.h"

#include "engine/core/hashes/sha2/lanes.h"

namespace pqsign::sha2 {

constexpr Kernels avx512_kernels = {InLanes<lanes::Avx512, Sha256>::kernel(), InLanes<lanes::Avx512, Sha512>::kernel()};

}  // namespace pqsign::sha2
