// A comparison with a rival means something only if the rival is right.
#include "tests/bench/gpu_rivals.h"

#include <gtest/gtest.h>

#include "tests/support/algorithms.h"
#include "tests/support/emulator.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

using namespace mldsa::gpu;

template <class Techniques>
void expect_oracle_signatures() {
  const Workload work = Workload::seeded(algorithm_named("ml-dsa-65"), 2, 1, true);
  const Bytes expected = work.sign(oracle());
  Bytes signatures(expected.size());
  EmulatedStream stream;
  Plan<mldsa::MlDsa65, EmulatedStream, Techniques>(stream).sign(work.batch(), work.randomness, signatures, {});
  EXPECT_EQ(first_difference(signatures, expected, 1), -1);
}

TEST(EmulatedRivals, TensorNttAndNttProduct) { expect_oracle_signatures<Rival<TensorNtt, NttProduct>>(); }

TEST(EmulatedRivals, PackedSparseProduct) {
  expect_oracle_signatures<Rival<IntegerNtt, PackedSparseProduct<mldsa::MlDsa65>>>();
}

}  // namespace
}  // namespace pqsign::test
