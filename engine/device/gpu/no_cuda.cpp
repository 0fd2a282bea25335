// Stands in for cuda.cu in a build for the CPU alone.
#include "engine/core/base/error.h"
#include "engine/device/gpu/cuda.h"

namespace pqsign::cuda {

bool built_in() { return false; }

Survey survey() { return {{}, "this pqsign was built without CUDA"}; }

std::unique_ptr<Backend> open(const Gpu& /*gpu*/, unsigned /*streams*/) { throw DeviceError(survey().obstacle); }

}  // namespace pqsign::cuda
