#include "engine/device/devices.h"

#include <gtest/gtest.h>

#include "engine/core/base/error.h"
#include "engine/device/gpu/compatibility.h"
#include "tests/support/algorithms.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

// Stands for a GPU, and notes each seed that it is given.
class WatchedGpu final : public Backend {
 public:
  struct Script {
    bool faulty = false;
    std::string notice;
    std::vector<Bytes> seeds;
  };

  explicit WatchedGpu(Script& script) : script_(script) {}

  DeviceInfo info() const override { return {"cuda:0", "watched", script_.notice}; }
  const keccak::Absorber& absorber() const override { return oracle().absorber(); }
  void generate(const KeyBatch& batch) override {
    script_.seeds.push_back(joined(batch.seeds, {}));
    oracle().generate(batch);
    if (script_.faulty) batch.public_keys[40] ^= 1;
  }
  void sign(const Batch& batch, ByteView randomness, ByteSpan signatures) override {
    oracle().sign(batch, randomness, signatures);
  }
  void verify(const Batch& batch, ByteView signatures, ByteSpan verdicts) override {
    oracle().verify(batch, signatures, verdicts);
  }
  void encapsulate(const KemBatch& batch, ByteView randomness, ByteSpan ciphertexts, ByteSpan secrets) override {
    oracle().encapsulate(batch, randomness, ciphertexts, secrets);
  }
  void decapsulate(const KemBatch& batch, ByteView ciphertexts, ByteSpan secrets) override {
    oracle().decapsulate(batch, ciphertexts, secrets);
  }

 private:
  Script& script_;
};

class DevicesWithAGpu : public testing::Test {
 protected:
  Devices open(const std::string& names, size_t batch_size = 0) {
    return {{.names = names, .batch_size = batch_size},
            [this](const std::string& warning) { warnings_.push_back(warning); },
            [this](std::optional<int> /*index*/, unsigned /*streams*/) { return std::make_unique<WatchedGpu>(gpu_); }};
  }

  WatchedGpu::Script gpu_;
  std::vector<std::string> warnings_;
  const Algorithm& algorithm_ = algorithm_named("ml-dsa-44");
  const Bytes seed_ = Bytes(algorithm_.seed_size, 9);
};

TEST_F(DevicesWithAGpu, LongSignaturesAreVerifiedInSmallerBatchesUnlessASizeWasGiven) {
  const auto size_for = [&](std::string_view name, size_t given) {
    return open("cuda", given).choose().batch_size_for_verifying(algorithm_named(name));
  };
  EXPECT_EQ(size_for("ml-dsa-65", 0), (12U << 20) / 3309);
  EXPECT_EQ(size_for("ml-dsa-65", 20000), 20000U);
  EXPECT_EQ(size_for("falcon-512", 0), algorithm_named("falcon-512").batch_sizes.gpu);
}

TEST_F(DevicesWithAGpu, AKeyIsDerivedOnTheNamedDeviceAfterItsTest) {
  Devices devices = open("cuda");
  EXPECT_EQ(complete_key(devices, algorithm_, seed_, {}).public_key, completed_key(algorithm_, seed_, {}).public_key);
  ASSERT_EQ(gpu_.seeds.size(), 2);
  EXPECT_NE(gpu_.seeds[0], seed_);
  EXPECT_EQ(gpu_.seeds[1], seed_);
}

TEST_F(DevicesWithAGpu, OneThatFailsItsTestNeverSeesTheSeed) {
  gpu_.faulty = true;
  Devices devices = open("cuda");
  EXPECT_THROW(complete_key(devices, algorithm_, seed_, {}), DeviceError);
  EXPECT_EQ(std::ranges::count(gpu_.seeds, seed_), 0);
}

TEST_F(DevicesWithAGpu, ItsNoticeIsGivenOnce) {
  open("cuda");
  EXPECT_TRUE(warnings_.empty());
  gpu_.notice = "slow to start";
  Devices devices = open("cuda");
  for (int batch = 0; batch < 2; ++batch) devices.run(devices.choose(), std::array{&algorithm_}, 1, [](Backend&) {});
  EXPECT_EQ(warnings_, std::vector<std::string>{"slow to start"});
}

TEST(CudaCompatibility, AnOldDriverIsNamed) {
  EXPECT_EQ(cuda::driver_obstacle(12000, 12080), "");
  EXPECT_EQ(cuda::driver_obstacle(13000, 12080), "");
  EXPECT_EQ(cuda::driver_obstacle(0, 13000), "no NVIDIA driver is installed");
  EXPECT_EQ(cuda::driver_obstacle(12040, 13000),
            "the NVIDIA driver is too old: it is for CUDA 12.4, and this build needs one for CUDA 13 or later");
}

TEST(CudaCompatibility, MachineCodeServesItsOwnMajorVersion) {
  const std::array built = {860, 900, 1000};
  for (const int gpu : {860, 890, 900, 1030}) EXPECT_TRUE(cuda::has_machine_code(built, gpu)) << gpu;
  for (const int gpu : {800, 1100, 1200}) EXPECT_FALSE(cuda::has_machine_code(built, gpu)) << gpu;
}

}  // namespace
}  // namespace pqsign::test
