#include "engine/schemes/mldsa/gpu/plan.h"
#include "tests/support/emulated_kernels.h"
#include "tests/support/emulator.h"

namespace pqsign {

template gpu::SignatureOperations<test::EmulatedStream> mldsa::gpu::operations(int set);

const gpu::Kernels test::emulated_mldsa =
    gpu::signature_kernels<EmulatedStream, mldsa::gpu::operations<EmulatedStream>>();

}  // namespace pqsign
