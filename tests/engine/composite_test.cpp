// Each half of a composite runs on the back end under test.
#include "engine/device/self_test.h"
#include "tests/support/backends.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

using Composite = BackendTest;

TEST_P(Composite, GivesOpenSslsHalves) { self_test(backend(), algorithm()); }

TEST_P(Composite, SignsAsThePortableFormAndNeedsBothHalves) {
  const size_t size = algorithm().signature_size;
  const Workload work = Workload::seeded(algorithm(), slow() ? 6 : 90, 3, true);
  Bytes signatures(work.items.size() * size);
  Bytes verdicts(work.items.size());
  backend().sign_and_verify(work.batch(), work.randomness, signatures, verdicts);
  EXPECT_EQ(first_difference(signatures, work.sign(oracle()), size), -1);
  EXPECT_EQ(verdicts, Bytes(verdicts.size(), 1));

  Bytes expected(verdicts.size());
  for (size_t i = 0; i < verdicts.size(); i += 3) {
    expected[i] = 1;
    element(ByteSpan(signatures), i + 1, size).front() ^= 1 << i % 8;
    element(ByteSpan(signatures), i + 2, size).last(64)[i % 64] ^= 1;
  }
  EXPECT_EQ(work.verify(backend(), signatures), expected);
}

INSTANTIATE_TEST_SUITE_P(All, Composite, BackendTest::everything("composite ML-DSA"), BackendTest::label);
INSTANTIATE_TEST_SUITE_P(OpenPgp, Composite, BackendTest::everything("OpenPGP's ML-DSA"), BackendTest::label);

}  // namespace
}  // namespace pqsign::test
