// The self-check vouches for the bytes that the caller gets, and not only for the GPU's own copy of them.
#include <gtest/gtest.h>

#include "engine/core/gpu/checksum.h"
#include "tests/support/emulated_kernels.h"
#include "tests/support/emulator.h"
#include "tests/support/planted_faults.h"

namespace pqsign::test {
namespace {

PlantedFaults<EmulatedStream> emulated_faults() { return {emulated_kernels, *std::pmr::new_delete_resource()}; }

TEST(EmulatedSelfCheck, CatchesAFaultOnTheLink) {
  for (const char* name : {"ml-dsa-44", "falcon-512"})
    emulated_faults().expect_link_faults_caught(algorithm_named(name));
}

TEST(EmulatedSelfCheck, CatchesAFaultInAKernel) { emulated_faults().expect_kernel_fault_caught(); }

TEST(EmulatedChecksum, IsTheHostsAtAnySize) {
  std::mt19937 random(3);
  for (const size_t size : {1, 7, 8, 9, 2047, 2048, 3309, 32767, 32768, 32777, 100'003}) {
    const Bytes bytes = random_bytes(random, size);
    Bytes received(size);
    EmulatedStream stream;
    stream.check_copy_by(pqsign::gpu::CopyCheck::Checksum);
    stream.download_to_check(received, stream.upload(ByteView(bytes)));
    stream.finish(nullptr);
    EXPECT_EQ(stream.expected_checksum(), pqsign::gpu::checksum(bytes)) << size;
  }
}

TEST(Checksum, NoticesAnyBitAndAnyTwoLinesThatChangePlaces) {
  std::mt19937 random(4);
  for (const bool zeros : {true, false}) {
    Bytes bytes = zeros ? Bytes(2048 + 77) : random_bytes(random, 2048 + 77);
    const uint64_t right = pqsign::gpu::checksum(bytes);
    for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
      bytes[bit / 8] ^= 1 << bit % 8;
      ASSERT_NE(pqsign::gpu::checksum(bytes), right) << bit;
      bytes[bit / 8] ^= 1 << bit % 8;
    }
    for (size_t a = 0; !zeros && a < 2048; a += 64) {
      for (size_t b = 0; b < a; b += 64) {
        Bytes swapped = bytes;
        std::swap_ranges(&swapped[a], &swapped[a + 64], &swapped[b]);
        ASSERT_NE(pqsign::gpu::checksum(swapped), right) << a << " and " << b;
      }
    }
  }
}

}  // namespace
}  // namespace pqsign::test
