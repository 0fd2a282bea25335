#include "formats/keys/keys.h"
#include "tests/formats/support.h"
#include "tests/support/algorithms.h"

namespace pqsign::test {
namespace {

// DER drops the zeros at the end of some bit strings, and must not those of a key.
TEST(KeyPair, KeepsAPublicKeyThatEndsInZeros) {
  for (const char* name : {"ml-dsa-44", "ml-dsa-44-ed25519"}) {
    const Algorithm& algorithm = algorithm_named(name);
    Bytes public_key(algorithm.public_key_size);
    public_key.front() = 1;
    const Bytes seed(algorithm.seed_size, 7);
    const PrivateKeyParts parts =
        decode_private_key(builtin_algorithms(), encode_key_pair({&algorithm, public_key}, seed));
    EXPECT_TRUE(std::ranges::equal(parts.seed, seed) && std::ranges::equal(parts.public_key, public_key)) << name;
  }
}

}  // namespace
}  // namespace pqsign::test
