// The self-check vouches for the bytes that the caller gets, and not for the GPU's own copy of them.
#include <gtest/gtest.h>

#include "tests/support/emulated_kernels.h"
#include "tests/support/emulator.h"
#include "tests/support/faulty_link.h"

namespace pqsign::test {
namespace {

TEST(EmulatedSelfCheck, FailsEachSignatureThatWasDamagedOnItsWayToTheHost) {
  for (const char* name : {"ml-dsa-44", "falcon-512"}) {
    const Algorithm& algorithm = algorithm_named(name);
    FaultyLink<EmulatedStream> stream;
    EXPECT_EQ(stream.sign_four(*emulated_kernels(algorithm), algorithm, *std::pmr::new_delete_resource()),
              (Bytes{0, 0, 0, 1}))
        << name;
  }
}

}  // namespace
}  // namespace pqsign::test
