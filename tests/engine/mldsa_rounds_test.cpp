// However the GPU's signing is paced, it gives the oracle's bytes. A batch that the emulator can afford is too small
// for rounds at the shipped pace.
#include <gtest/gtest.h>

#include "engine/schemes/mldsa/gpu/plan.h"
#include "engine/schemes/mldsa/polynomial.h"
#include "tests/support/algorithms.h"
#include "tests/support/emulator.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

template <class P>
void expect_oracle_signatures_at(pqsign::gpu::Pace pace) {
  const Workload work = Workload::seeded(algorithm_named("ml-dsa-" + std::to_string(P::set)), 21, 3, true);
  const Bytes expected = work.sign(oracle());
  Bytes signatures(expected.size());
  EmulatedStream stream;
  mldsa::gpu::Plan<P, EmulatedStream>(stream, {pace}).sign(work.batch(), work.randomness, signatures, {});
  EXPECT_EQ(first_difference(signatures, expected, P::signature_size), -1);
}

TEST(EmulatedRounds, OneAttemptARound) { expect_oracle_signatures_at<mldsa::MlDsa65>({.haste = 0, .stragglers = 1}); }

TEST(EmulatedRounds, SeveralAttemptsARound) {
  expect_oracle_signatures_at<mldsa::MlDsa87>({.haste = 150, .stragglers = 1});
}

TEST(EmulatedRounds, FewerPlacesThanItems) {
  expect_oracle_signatures_at<mldsa::MlDsa44>({.haste = 40, .stragglers = 10, .most_places = 5});
}

// No valid key has a t0 this large. It needs too many hints in nearly every attempt.
TEST(EmulatedRounds, GivesUpWhereTheOracleDoes) {
  using P = mldsa::MlDsa44;
  Workload work = Workload::seeded(algorithm_named("ml-dsa-44"), 1, 1, true);
  std::mt19937 random(1);
  for (int r = 0; r < P::k; ++r) {
    mldsa::Poly t0;
    for (int32_t& coefficient : t0) coefficient = random() % 2 == 0 ? 4096 : -4095;
    mldsa::bit_pack(t0, mldsa::d, 4096, &work.private_keys[P::t0_offset + r * mldsa::packed_size(mldsa::d)]);
  }
  Bytes signature(P::signature_size);
  ASSERT_THROW(oracle().sign(work.batch(), work.randomness, signature), DeviceError);
  EmulatedStream stream;
  mldsa::gpu::Plan<P, EmulatedStream> plan(stream);
  EXPECT_THROW(plan.sign(work.batch(), work.randomness, signature, {}), DeviceError);
}

}  // namespace
}  // namespace pqsign::test
