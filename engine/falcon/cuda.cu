#include "engine/falcon/gpu/plan.h"
#include "engine/gpu/cuda_stream.cuh"

namespace pqsign {

template gpu::SignatureOperations<cuda::CudaStream> falcon::gpu::operations(int set);

}  // namespace pqsign
