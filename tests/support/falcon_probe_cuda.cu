#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/device/gpu/cuda.h"
#include "tests/support/falcon_probe.h"

void pqsign::test::probe_cuda(const Probe& probe) {
  cuda::CudaStream stream(cuda::survey().usable.at(0).index);
  probe_threads(stream, probe);
}
