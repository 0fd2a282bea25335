#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/schemes/slhdsa/gpu/stream_machine.h"
#include "engine/schemes/slhdsa/row.h"

namespace pqsign {

const gpu::Kernels slhdsa::cuda_kernels = slhdsa::gpu::kernels<cuda::CudaStream>;

}  // namespace pqsign
