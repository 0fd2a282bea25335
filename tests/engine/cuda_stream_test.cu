#include <gtest/gtest.h>

#include "engine/core/base/error.h"
#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/device/gpu/cuda.h"
#include "tests/support/planted_faults.h"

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

TEST(CudaStream, WipesEveryByteOfManySecrets) {
  if (cuda::survey().usable.empty()) GTEST_SKIP() << "this machine lacks cuda";
  cuda::CudaStream stream(cuda::survey().usable[0].index);
  const auto count_left = [&](gpu::Secrecy secrecy) {
    std::vector<Bytes> arrays;
    for (size_t size = 1; size < 50'000'000; size = size * 5 / 2 + 1) arrays.emplace_back(size, 0x5a);
    for (const Bytes& array : arrays) stream.upload(ByteView(array), secrecy);
    stream.finish(nullptr);
    for (Bytes& array : arrays) stream.download(array, stream.allocate<uint8_t>(array.size()));
    stream.finish(nullptr);
    size_t left = 0;
    for (const Bytes& array : arrays) left += std::count(array.begin(), array.end(), 0x5a);
    return left;
  };
  EXPECT_EQ(count_left(gpu::Secrecy::Secret), 0U);
  EXPECT_GT(count_left(gpu::Secrecy::Public), 20'000'000U);
}

const gpu::Kernels* cuda_kernels(const Algorithm& algorithm) { return algorithm.kernels.cuda; }

TEST(CudaStream, SelfCheckCatchesAFaultOnTheLink) {
  if (cuda::survey().usable.empty()) GTEST_SKIP() << "this machine lacks cuda";
  const int device = cuda::survey().usable[0].index;
  for (std::pmr::memory_resource* memory : {&cuda::pinned_memory(device), std::pmr::new_delete_resource()}) {
    const PlantedFaults<cuda::CudaStream, int> faults(cuda_kernels, *memory, device);
    for (const char* name : {"ml-dsa-44", "ml-dsa-65", "ml-dsa-87", "falcon-512", "falcon-1024"}) {
      faults.expect_link_faults_caught(algorithm_named(name));
    }
  }
}

TEST(CudaStream, SelfCheckCatchesAFaultInAKernel) {
  if (cuda::survey().usable.empty()) GTEST_SKIP() << "this machine lacks cuda";
  const int device = cuda::survey().usable[0].index;
  PlantedFaults<cuda::CudaStream, int>(cuda_kernels, cuda::pinned_memory(device), device).expect_kernel_fault_caught();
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
