#include "engine/schemes/mlkem/gpu/plan.h"
#include "tests/support/emulated_kernels.h"
#include "tests/support/emulator.h"

namespace pqsign {

template gpu::KemOperations<test::EmulatedStream> mlkem::gpu::operations(int set);

const gpu::Kernels test::emulated_mlkem = gpu::kem_kernels<EmulatedStream, mlkem::gpu::operations<EmulatedStream>>();

}  // namespace pqsign
