#include <gtest/gtest.h>

#include "engine/core/error.h"
#include "engine/core/gpu/cuda_stream.cuh"
#include "engine/device/gpu/cuda.h"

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

}  // namespace
}  // namespace pqsign::test
