#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/schemes/mldsa/gpu/plan.h"

namespace pqsign {

template gpu::SignatureOperations<cuda::CudaStream> mldsa::gpu::operations(int set);

}  // namespace pqsign
