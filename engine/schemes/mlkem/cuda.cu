#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/schemes/mlkem/gpu/plan.h"

namespace pqsign {

template gpu::KemOperations<cuda::CudaStream> mlkem::gpu::operations(int set);

}  // namespace pqsign
