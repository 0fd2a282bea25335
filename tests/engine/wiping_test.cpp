#include <gtest/gtest.h>

#include "engine/schemes/mldsa/gpu/plan.h"
#include "engine/schemes/mldsa/reference.h"
#include "tests/support/algorithms.h"
#include "tests/support/emulator.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

TEST(EmulatedWiping, NoSecretLiesInABufferThatIsNotWiped) {
  using P = mldsa::MlDsa44;
  const Algorithm& algorithm = algorithm_named("ml-dsa-44");
  EmulatedStream stream;
  mldsa::gpu::Plan<P, EmulatedStream> plan(stream);
  const auto left = [&](ByteView bytes) {
    return as_text(stream.left_behind()).find(as_text(bytes.first(16))) != std::string::npos;
  };

  std::mt19937 random(6);
  const Bytes seed = random_bytes(random, 32);
  Workload work{algorithm, Bytes(P::public_key_size), Bytes(P::private_key_size)};
  plan.generate({algorithm, seed, work.public_keys, work.private_keys});
  const ByteView key = ByteView(work.private_keys).subspan(P::key_offset, 32);
  const ByteView s1 = ByteView(work.private_keys).subspan(P::s_offset);
  EXPECT_TRUE(left(work.public_keys));
  EXPECT_FALSE(left(seed) || left(key) || left(s1));

  const Bytes mu = random_bytes(random, 64);
  work.add(0, MessageForm::Hashed, mu, random_bytes(random, 32));
  Bytes signature(P::signature_size);
  Bytes verdict(1);
  plan.sign(work.batch(), work.randomness, signature, verdict);
  const mldsa::Hash rho_2prime = mldsa::hash<64>(key, work.randomness, mu);
  EXPECT_TRUE(left(signature));
  EXPECT_FALSE(left(key) || left(s1) || left(work.randomness) || left(rho_2prime));
  for (int counter = 0; counter < 64 * P::l; ++counter) {
    EXPECT_FALSE(left(mldsa::hash<16>(rho_2prime, mldsa::two_bytes(counter)))) << "mask " << counter;
  }
}

}  // namespace
}  // namespace pqsign::test
