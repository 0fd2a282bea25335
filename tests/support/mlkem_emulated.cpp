#include "engine/schemes/mlkem/gpu/plan.h"
#include "tests/support/emulator.h"

namespace pqsign {

template gpu::KemOperations<test::EmulatedStream> mlkem::gpu::operations(int set);

}  // namespace pqsign
