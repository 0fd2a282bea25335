// ML-KEM's arithmetic, and what only the emulator can show of its kernels.
#include <gtest/gtest.h>

#include "engine/schemes/mlkem/reference.h"
#include "tests/bench/mlkem_rival.h"
#include "tests/support/algorithms.h"
#include "tests/support/emulator.h"
#include "tests/support/workload.h"

namespace pqsign::mlkem {
namespace {

template <int... D>
void expect_exact_rounding() {
  for (int32_t x = 0; x < q; ++x) {
    const std::array got = {compress<D>(x)...};
    ASSERT_EQ(got, (std::array{((x << (D + 1)) + q) / (2 * q) % (1 << D)...})) << x;
  }
}

TEST(KemField, CompressionRoundsExactly) { expect_exact_rounding<1, 4, 5, 10, 11>(); }

TEST(KemField, AnyValueIsReduced) {
  for (int64_t a = INT32_MIN; a <= INT32_MAX; a += 4369) {  // which ends at INT32_MAX
    ASSERT_EQ(canonical(static_cast<int32_t>(a)), (a % q + q) % q) << a;
  }
}

class EmulatedKem : public testing::Test {
 protected:
  using P = MlKem512;

  EmulatedKem() {
    test::oracle().generate({algorithm, seed, ek, dk});
    test::oracle().encapsulate({algorithm, items, ek}, m, ciphertext, secret);
  }

  const Algorithm& algorithm = test::algorithm_named("ml-kem-512");
  std::mt19937 random{12};
  const Bytes seed = test::random_bytes(random, key_seed_size);
  const Bytes m = test::random_bytes(random, seed_size);
  const std::vector<uint32_t> items = {0};
  Bytes ek = Bytes(P::public_key_size);
  Bytes dk = Bytes(P::private_key_size);
  Bytes ciphertext = Bytes(P::ciphertext_size);
  Bytes secret = Bytes(seed_size);
  test::EmulatedStream stream;
};

// A comparison with a rival means something only if the rival is right.
TEST_F(EmulatedKem, TheRivalNttIsRight) {
  Bytes received(seed_size);
  gpu::Plan<P, test::EmulatedStream, gpu::IntegerNtt>(stream).decapsulate({algorithm, items, dk}, ciphertext, received);
  EXPECT_EQ(received, secret);
}

TEST_F(EmulatedKem, NoSecretLiesInABufferThatIsNotWiped) {
  const auto operations = gpu::operations<test::EmulatedStream>(P::set);
  const auto left = [&](ByteView bytes) {
    return as_text(stream.left_behind()).find(as_text(bytes.first(16))) != std::string::npos;
  };
  const ByteView z = ByteView(seed).last(seed_size);
  const Seed sigma = hash_g(ByteView(seed).first(seed_size), std::array<uint8_t, 1>{P::k})[1];
  const Seed r = hash_g(m, hash_h(ek))[1];

  operations.generate(stream, {algorithm, seed, ek, dk});
  EXPECT_TRUE(left(ek));
  EXPECT_FALSE(left(seed) || left(z) || left(sigma) || left(dk));

  operations.encapsulate(stream, {algorithm, items, ek}, m, ciphertext, secret);
  EXPECT_TRUE(left(ciphertext));
  EXPECT_FALSE(left(m) || left(r) || left(secret));

  Bytes changed = ciphertext;
  changed[0] ^= 1;
  Bytes rejected(seed_size);
  operations.decapsulate(stream, {algorithm, items, dk}, changed, rejected);
  EXPECT_TRUE(left(changed));
  EXPECT_FALSE(left(dk) || left(z) || left(m) || left(r) || left(secret) || left(rejected) || left(ciphertext));
}

}  // namespace
}  // namespace pqsign::mlkem
