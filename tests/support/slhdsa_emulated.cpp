#include "engine/schemes/slhdsa/gpu/stream_machine.h"
#include "tests/support/emulated_kernels.h"
#include "tests/support/emulator.h"

namespace pqsign {

const gpu::Kernels test::emulated_slhdsa = slhdsa::gpu::kernels<EmulatedStream>;

}  // namespace pqsign
