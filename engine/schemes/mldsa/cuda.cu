#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/schemes/mldsa/gpu/plan.h"
#include "engine/schemes/mldsa/row.h"

namespace pqsign {

const gpu::Kernels mldsa::cuda_kernels =
    gpu::signature_kernels<cuda::CudaStream, mldsa::gpu::operations<cuda::CudaStream>>();

}  // namespace pqsign
