#include "engine/core/lanes/avx2.h"

#include "engine/core/hashes/keccak/lane_sponges.h"

namespace pqsign::keccak {

constexpr Absorber avx2_absorber = LaneSponges<lanes::Avx2>::absorber();

}  // namespace pqsign::keccak
