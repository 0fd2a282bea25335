#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/schemes/falcon/gpu/plan.h"
#include "engine/schemes/falcon/row.h"

namespace pqsign {

const gpu::Kernels falcon::cuda_kernels =
    gpu::signature_kernels<cuda::CudaStream, falcon::gpu::operations<cuda::CudaStream>>();

}  // namespace pqsign
