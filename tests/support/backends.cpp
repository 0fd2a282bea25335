#include "tests/support/backends.h"

#include "engine/device/cpu/cpu.h"
#include "engine/device/gpu/cuda.h"
#include "engine/device/gpu/stream_backend.h"
#include "tests/support/emulated_kernels.h"
#include "tests/support/emulator.h"

namespace pqsign::test {

std::unique_ptr<Backend> BackendTest::open(unsigned streams) {
  if (is("emulated")) {
    return gpu::open_backend({"emulated", "fibers"}, gpu::open_streams<EmulatedStream>(streams),
                             *std::pmr::new_delete_resource(), emulated_kernels);
  }
  if (is("cuda")) {
    const cuda::Survey survey = cuda::survey();
    return survey.usable.empty() ? nullptr : cuda::open(survey.usable[0], streams);
  }
  for (const cpu::Path& path : cpu::paths()) {
    if (path.supported && path.name == "cpu:" + std::get<0>(GetParam())) return cpu::open(path);
  }
  return nullptr;
}

void BackendTest::SetUp() {
  backend_ = open(4);
  if (backend_) return;
  ASSERT_FALSE(is("cuda") && std::getenv("PQSIGN_REQUIRE_GPU") != nullptr) << cuda::survey().obstacle;
  GTEST_SKIP() << "this machine lacks " << std::get<0>(GetParam());
}

}  // namespace pqsign::test
