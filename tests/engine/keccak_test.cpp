#include "engine/device/cpu/cpu.h"
#include "tests/support/vectors.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

TEST(Keccak, MatchesNistVectors) {
  NEEDS_VECTORS();
  const std::map<std::string, keccak::Sponge> sponges = {{"sha3-256", keccak::sha3_256()},
                                                         {"sha3-512", keccak::sha3_512()},
                                                         {"shake-128", keccak::shake128()},
                                                         {"shake-256", keccak::shake256()}};
  for (const Case& vector : load_cases("sha3/short.jsonl")) {
    Bytes digest(vector.bytes("digest").size());
    keccak::Sponge(sponges.at(vector.at("alg"))).absorb(vector.bytes("message")).squeeze(digest);
    EXPECT_EQ(digest, vector.bytes("digest")) << vector.at("id");
  }
}

void expect_lanes_match_sponge(const keccak::Absorber& absorber, size_t count) {
  std::mt19937 random(count);
  std::vector<Bytes> messages(count);
  for (size_t i = 0; i < count; ++i) messages[i] = random_bytes(random, i % 11 == 2 ? random() % 5000 : i);
  std::vector<Bytes> outputs(count);
  keccak::hash_in_lanes(
      absorber, count,
      [&](size_t i) {
        const ByteView message = messages[i];
        const size_t cut = random() % (message.size() + 1);
        return std::array{message.first(cut), ByteView(), message.subspan(cut)};
      },
      [&](size_t i, ByteView state) { append(outputs[i], state.first(136)); });
  for (size_t i = 0; i < count; ++i) {
    Bytes expected(136);
    keccak::shake256().absorb(messages[i]).squeeze(expected);
    ASSERT_EQ(outputs[i], expected) << "message " << i << " of " << count;
  }
}

TEST(Keccak, LanesHashMessagesOfAnyLengthInAnyPieces) {
  for (const cpu::Path& path : cpu::paths()) {
    if (!path.supported) continue;
    SCOPED_TRACE(path.name);
    for (const size_t count : {0, 1, 2, 3, 7, 9, 600}) expect_lanes_match_sponge(path.absorber, count);
  }
}

}  // namespace
}  // namespace pqsign::test
