#include "engine/device/self_test.h"

#include "engine/core/base/error.h"

namespace pqsign {

void self_test(Backend& backend, const Algorithm& algorithm) {
  if (algorithm.gives_known_answers(backend, algorithm)) return;
  throw DeviceError(backend.info().name + " failed its known-answer test for " + std::string(algorithm.name),
                    "the device or this build is faulty; use another with {--device}");
}

}  // namespace pqsign
