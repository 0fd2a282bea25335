// Each scheme's GPU kernels, compiled for the emulator.
#pragma once

#include "engine/core/gpu/operations.h"

namespace pqsign::test {

extern const pqsign::gpu::Kernels emulated_mldsa, emulated_falcon, emulated_mlkem, emulated_slhdsa;

// Null if the scheme has none.
inline const pqsign::gpu::Kernels* emulated_kernels(const Algorithm& algorithm) {
  if (algorithm.family == "ML-DSA") return &emulated_mldsa;
  if (algorithm.family == "Falcon") return &emulated_falcon;
  if (algorithm.family == "ML-KEM") return &emulated_mlkem;
  if (algorithm.family == "SLH-DSA") return &emulated_slhdsa;
  return nullptr;
}

}  // namespace pqsign::test
