#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/schemes/mlkem/gpu/plan.h"
#include "engine/schemes/mlkem/row.h"

namespace pqsign {

const gpu::Kernels mlkem::cuda_kernels = gpu::kem_kernels<cuda::CudaStream, mlkem::gpu::operations<cuda::CudaStream>>();

}  // namespace pqsign
