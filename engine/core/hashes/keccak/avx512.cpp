#include "engine/core/lanes/avx512.h"

#include "engine/core/hashes/keccak/lane_sponges.h"

namespace pqsign::keccak {

constexpr Absorber avx512_absorber = LaneSponges<lanes::Avx512>::absorber();

}  // namespace pqsign::keccak
