#include "engine/schemes/falcon/gpu/plan.h"
#include "tests/support/emulator.h"

namespace pqsign {

template gpu::SignatureOperations<test::EmulatedStream> falcon::gpu::operations(int set);

}  // namespace pqsign
