#include "engine/schemes/mldsa/portable.h"

#include "engine/core/kernels.h"

namespace pqsign::cpu {

constexpr Kernels portable_kernels = {
    .absorber = {1, keccak::absorb_one<keccak::OneLane>, keccak::absorb_one<keccak::OneLane>},
    .mldsa = {mldsa::portable::generate, mldsa::portable::sign, mldsa::portable::verify},
    .falcon = falcon::portable_kernels,
    .mlkem = mlkem::portable_kernels,
};

}  // namespace pqsign::cpu
