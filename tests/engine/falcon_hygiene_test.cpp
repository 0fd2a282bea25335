// What Falcon does about a random source that repeats itself, and about a caller's floating-point settings.
#include <cfenv>
#include <set>

#include "engine/core/scheme/message_rules.h"
#include "engine/device/batcher.h"
#include "engine/schemes/falcon/message.h"
#include "tests/support/algorithms.h"
#include "tests/support/backends.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

class FalconHedging : public testing::Test {
 protected:
  struct Shaped {
    Bytes salt;
    Bytes sampler_key;
  };

  // What the kernels get for an item, when each byte of fresh randomness is `fresh`.
  Shaped shaped(uint32_t key, MessageForm form, ByteView message, uint8_t fresh) const {
    Workload work = keys_;
    work.add(key, form, message, Bytes(falcon::randomness_size, fresh));
    algorithm_.shape_randomness(oracle().absorber(), work.batch(), false, work.randomness);
    const ByteView result = work.randomness;
    return {joined(result.first(falcon::salt_size), {}), joined(result.subspan(falcon::salt_size), {})};
  }

  Bytes salt_before_reading(uint32_t key, uint8_t fresh) const {
    Bytes value(falcon::hashed_size);
    algorithm_.messages->begin_signing(
        make_key(algorithm_, keys_.batch().public_key(key), keys_.batch().private_key(key)),
        Bytes(falcon::randomness_size, fresh), value);
    value.resize(falcon::salt_size);
    return value;
  }

  const Algorithm& algorithm_ = algorithm_named("falcon-512");
  const Workload keys_ = Workload::seeded(algorithm_, 0, 2, true);
};

TEST_F(FalconHedging, AWholeMessagesSaltAndSamplerDependOnKeyRandomnessAndMessage) {
  std::set<Bytes> salts;
  std::set<Bytes> sampler_keys;
  for (int choice = 0; choice < 8; ++choice) {
    const Shaped result = shaped(choice & 1, MessageForm::Whole, Bytes(300, choice & 2), choice & 4);
    salts.insert(result.salt);
    sampler_keys.insert(result.sampler_key);
  }
  EXPECT_EQ(salts.size(), 8);
  EXPECT_EQ(sampler_keys.size(), 8);
}

TEST_F(FalconHedging, ASaltDrawnBeforeReadingDependsOnKeyAndRandomnessAndIsNoWholeMessages) {
  const std::set<Bytes> salts = {salt_before_reading(0, 0), salt_before_reading(0, 1), salt_before_reading(1, 0),
                                 shaped(0, MessageForm::Whole, {}, 0).salt};
  EXPECT_EQ(salts.size(), 4);
}

// The salt and the batch's randomness are drawn at different times, so one may repeat without the other.
TEST_F(FalconHedging, ARepeatedSaltAndMessageGetTheSameSamplerAndNothingElseDoes) {
  const auto sampler_key = [&](uint32_t key, size_t changed_byte, uint8_t fresh) {
    Bytes hashed(falcon::hashed_size);
    hashed[changed_byte] = 1;
    return shaped(key, MessageForm::Hashed, hashed, fresh).sampler_key;
  };
  EXPECT_EQ(sampler_key(0, 0, 0), sampler_key(0, 0, 1));
  const std::set<Bytes> others = {sampler_key(0, 0, 0), sampler_key(1, 0, 0), sampler_key(0, 1, 0),
                                  sampler_key(0, falcon::salt_size, 0), sampler_key(0, falcon::salt_size + 31, 0)};
  EXPECT_EQ(others.size(), 5);
}

TEST_F(FalconHedging, SigningABatchGoesThroughIt) {
  Workload work = keys_;
  work.add(0, MessageForm::Hashed, Bytes(falcon::hashed_size, 7), Bytes(falcon::randomness_size));
  std::set<Bytes> signatures;
  for (int run = 0; run < 2; ++run) {
    Bytes signature(algorithm_.signature_size);
    Bytes verdict(1);
    sign_batch(oracle(), work.batch(), {}, work.randomness, signature, verdict);
    signatures.insert(signature);
  }
  EXPECT_EQ(signatures.size(), 1);
}

using FalconRounding = BackendTest;

TEST_P(FalconRounding, IsNotTheCallersAndLeavesThatAsItWas) {
  if (is("emulated")) GTEST_SKIP() << "a GPU has no rounding mode to inherit, and its emulator has";
  const Algorithm& alg = algorithm();
  const Workload work = Workload::seeded(alg, 3, 1, true);
  const auto results = [&] {
    Bytes signatures(work.items.size() * alg.signature_size);
    backend().sign(work.batch(), work.randomness, signatures);
    Bytes public_key(alg.public_key_size);
    Bytes private_key(alg.private_key_size);
    backend().generate({alg, Bytes(alg.seed_size), public_key, private_key});
    return std::tuple(signatures, private_key, alg.keys.derive_public_key(alg, private_key, public_key));
  };
  const auto expected = results();
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
    ASSERT_EQ(std::fesetround(mode), 0);
    EXPECT_NO_THROW(EXPECT_TRUE(results() == expected) << mode);
    EXPECT_EQ(std::fegetround(), mode);
    std::fesetround(FE_TONEAREST);
  }
}

INSTANTIATE_TEST_SUITE_P(Falcon, FalconRounding, BackendTest::everything("Falcon"), BackendTest::label);

}  // namespace
}  // namespace pqsign::test
