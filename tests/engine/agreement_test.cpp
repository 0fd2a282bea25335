// Every back end gives the portable form's bytes and verdicts.
#include "tests/support/backends.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

class Agreement : public BackendTest {
 protected:
  // The oracle's signatures are made once, for all the back ends that are compared with it.
  struct Signed {
    Workload work;
    Bytes signatures;
  };

  static const Signed& reference(size_t items, size_t keys, bool hedged) {
    static std::map<std::tuple<int, size_t, size_t, bool>, Signed> made;
    const std::tuple which(algorithm().set, items, keys, hedged);
    if (!made.contains(which)) {
      Workload work = Workload::seeded(algorithm(), items, keys, hedged);
      Bytes signatures = work.sign(oracle(), 256);
      made.emplace(which, Signed{std::move(work), std::move(signatures)});
    }
    return made.at(which);
  }

  static void expect_same_bytes(Backend& tested, const Signed& expected, size_t step) {
    const Bytes signatures = expected.work.sign(tested, step);
    EXPECT_EQ(first_difference(signatures, expected.signatures, algorithm().signature_size), -1) << "step " << step;
    const Bytes verdicts = expected.work.verify(tested, signatures, step);
    EXPECT_EQ(first_difference(verdicts, Bytes(verdicts.size(), 1), 1), -1) << "step " << step;
  }

  static size_t large_count() {
    const char* given = std::getenv("PQSIGN_TEST_CASES");
    const size_t asked = given != nullptr ? std::stoul(given) : 2000;
    return slow() ? 80 : algorithm().family == "Falcon" ? asked / 8 : asked;  // its oracle is the slower
  }
};

TEST_P(Agreement, ManySeededSignatures) {
  const size_t count = is("portable") ? 80 : large_count();
  const Signed& expected = reference(count, 1, !algorithm().modes.deterministic.offered);
  expect_same_bytes(backend(), expected, 16384);
  if (is("cuda")) expect_same_bytes(backend(), expected, count);  // more than a round of signing has places for
}

TEST_P(Agreement, BatchesOfAwkwardSizesOnOneStreamAndSeveral) {
  if (slow()) {
    expect_same_bytes(backend(), reference(34, 1, true), 33);
    return;
  }
  for (const size_t step : {1, 3, 31, 33, 1000}) {
    const Signed& expected = reference(step < 1000 ? 100 : 2000, 1, true);
    expect_same_bytes(*open(1), expected, step);
    expect_same_bytes(backend(), expected, step);
  }
}

TEST_P(Agreement, ManyKeysInOneBatch) {
  const size_t count = slow() ? 12 : algorithm().family == "Falcon" ? 150 : 500;
  expect_same_bytes(backend(), reference(count, 3, true), 4096);
  expect_same_bytes(backend(), reference(count, count, true), 4096);
}

// The oracle makes its keys one at a time, so that the portable form's batch is held to something too.
TEST_P(Agreement, KeysFromTheSameSeeds) {
  const Algorithm& alg = algorithm();
  const size_t count = slow() ? 1 : is("cuda") ? 300 : 19;
  std::mt19937 random(8);
  const Bytes seeds = random_bytes(random, count * alg.seed_size);
  Bytes public_keys(count * alg.public_key_size);
  Bytes private_keys(count * alg.private_key_size);
  backend().generate({alg, seeds, public_keys, private_keys});
  for (size_t i = 0; i < count; ++i) {
    Bytes public_key(alg.public_key_size);
    Bytes private_key(alg.private_key_size);
    oracle().generate({alg, element(ByteView(seeds), i, alg.seed_size), public_key, private_key});
    EXPECT_TRUE(std::ranges::equal(element(ByteView(public_keys), i, alg.public_key_size), public_key)) << i;
    EXPECT_TRUE(std::ranges::equal(element(ByteView(private_keys), i, alg.private_key_size), private_key)) << i;

    Bytes derived(alg.public_key_size);
    EXPECT_TRUE(alg.keys.derive_public_key(alg, private_key, derived) && derived == public_key) << i;
  }
}

TEST_P(Agreement, SelfCheckPassesGoodSignaturesOnly) {
  const Signed& expected = reference(12, 3, true);
  Workload work = expected.work;
  work.public_keys[algorithm().public_key_size + 100] ^= 1;  // t1 or h of key 1
  Bytes signatures(expected.signatures.size());
  Bytes verdicts(work.items.size());
  backend().sign_and_verify(work.batch(), work.randomness, signatures, verdicts);
  EXPECT_EQ(first_difference(signatures, expected.signatures, algorithm().signature_size), -1);
  for (size_t i = 0; i < verdicts.size(); ++i) EXPECT_EQ(verdicts[i], work.items[i].key != 1) << i;
}

TEST_P(Agreement, DamagedSignaturesFailAndTheirNeighboursPass) {
  const Signed& good = reference(slow() ? 80 : 2000, 1, true);
  const size_t size = algorithm().signature_size;
  std::mt19937 random(5);
  Bytes signatures = good.signatures;
  Bytes expected(good.work.items.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    const std::array<size_t, 3> places = {random() % 32, random() % size, size - 1 - random() % 90};
    expected[i] = i % 4 == 3;
    if (expected[i] == 0) signatures[i * size + places[i % 4]] ^= 1 << random() % 8;
  }
  EXPECT_EQ(first_difference(good.work.verify(backend(), signatures), expected, 1), -1);
}

INSTANTIATE_TEST_SUITE_P(MlDsa, Agreement, BackendTest::everything(), BackendTest::label);
INSTANTIATE_TEST_SUITE_P(Falcon, Agreement, BackendTest::everything("Falcon"), BackendTest::label);

}  // namespace
}  // namespace pqsign::test
