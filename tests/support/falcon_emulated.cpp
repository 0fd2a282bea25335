#include "engine/schemes/falcon/gpu/plan.h"
#include "tests/support/emulated_kernels.h"
#include "tests/support/emulator.h"

namespace pqsign {

template gpu::SignatureOperations<test::EmulatedStream> falcon::gpu::operations(int set);

const gpu::Kernels test::emulated_falcon =
    gpu::signature_kernels<EmulatedStream, falcon::gpu::operations<EmulatedStream>>();

}  // namespace pqsign
