#include <gtest/gtest.h>

#include "engine/core/base/error.h"
#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/device/gpu/cuda.h"
#include "tests/support/faulty_link.h"

namespace pqsign::test {
namespace {

// A stream's pool hands the same memory out again, which shows what was left in it.
Bytes next_contents(cuda::CudaStream& stream, size_t size) {
  Bytes contents(size);
  stream.download(contents, stream.allocate<uint8_t>(size));
  stream.finish(nullptr);
  return contents;
}

TEST(CudaStream, WipesSecretsOnSuccessAndOnFailure) {
  if (cuda::survey().usable.empty()) GTEST_SKIP() << "this machine lacks cuda";
  cuda::CudaStream stream(cuda::survey().usable[0].index);
  const Bytes pattern(4096, 0x5a);
  stream.upload(ByteView(pattern), gpu::Secrecy::Public);
  stream.finish(nullptr);
  ASSERT_EQ(next_contents(stream, pattern.size()), pattern);

  stream.upload(ByteView(pattern), gpu::Secrecy::Secret);
  stream.finish(nullptr);
  EXPECT_EQ(next_contents(stream, pattern.size()), Bytes(pattern.size()));

  stream.upload(ByteView(pattern), gpu::Secrecy::Secret);
  EXPECT_THROW(stream.allocate<uint8_t>(size_t{1} << 44), DeviceError);
  stream.abandon();
  EXPECT_EQ(next_contents(stream, pattern.size()), Bytes(pattern.size()));
}

TEST(CudaStream, SelfCheckFailsEachSignatureThatWasDamagedOnItsWayToTheHost) {
  if (cuda::survey().usable.empty()) GTEST_SKIP() << "this machine lacks cuda";
  const cuda::Gpu gpu = cuda::survey().usable[0];
  const auto backend = cuda::open(gpu, 1);
  FaultyLink<cuda::CudaStream> stream(gpu.index);
  for (const char* name : {"ml-dsa-44", "ml-dsa-65", "ml-dsa-87", "falcon-512", "falcon-1024"}) {
    const Algorithm& algorithm = algorithm_named(name);
    for (std::pmr::memory_resource* memory : {&backend->host_memory(), std::pmr::new_delete_resource()}) {
      EXPECT_EQ(stream.sign_four(*algorithm.kernels.cuda, algorithm, *memory), (Bytes{0, 0, 0, 1})) << name;
    }
  }
}

TEST(CudaStream, OvertakingCopiesMoveEveryByteAndNoOther) {
  if (cuda::survey().usable.empty()) GTEST_SKIP() << "this machine lacks cuda";
  const cuda::Gpu gpu = cuda::survey().usable[0];
  const auto backend = cuda::open(gpu, 1);
  cuda::CudaStream stream(gpu.index);
  std::mt19937 random(9);
  for (std::pmr::memory_resource* memory : {&backend->host_memory(), std::pmr::new_delete_resource()}) {
    HostBlock block(*memory);
    for (const size_t size : {3'000'001, 300'007, 4096, 17, 15, 1, 0}) {
      for (const size_t skew : {0, 3}) {
        const auto [sent, received] = block.divide(std::array{skew + size, skew + size + 16});
        std::ranges::copy(random_bytes(random, sent.size()), sent.begin());
        std::ranges::fill(received, 0);
        Bytes expected(received.size());
        std::ranges::copy(sent.subspan(skew), &expected[skew]);
        const uint8_t* device =
            stream.upload(ByteView(sent).subspan(skew), gpu::Secrecy::Public, gpu::Copy::Overtaking);
        stream.download_overtaking(received.subspan(skew, size), device);
        stream.finish(nullptr);
        EXPECT_EQ(first_difference(received, expected, 1), -1) << size << " bytes at " << skew;
      }
    }
  }
}

}  // namespace
}  // namespace pqsign::test
