#include "engine/schemes/mldsa/gpu/plan.h"
#include "tests/support/emulator.h"

namespace pqsign {

template gpu::SignatureOperations<test::EmulatedStream> mldsa::gpu::operations(int set);

}  // namespace pqsign
