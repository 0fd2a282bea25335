#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/schemes/falcon/gpu/plan.h"

namespace pqsign {

template gpu::SignatureOperations<cuda::CudaStream> falcon::gpu::operations(int set);

}  // namespace pqsign
