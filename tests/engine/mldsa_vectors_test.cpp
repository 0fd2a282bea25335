// Public known answers, on every back end.
#include "engine/core/scheme/message.h"
#include "engine/device/self_test.h"
#include "tests/support/backends.h"
#include "tests/support/vectors.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

class Vectors : public BackendTest {
 protected:
  static std::vector<Case> cases(const std::string& file) {
    std::vector<Case> all = load_cases("ml-dsa/" + file + ".jsonl");
    std::erase_if(all, [](const Case& vector) { return &vector.algorithm() != &algorithm(); });
    return all;
  }

  // The cases of all four interfaces, less those whose pre-hash pqsign does not have, each with its own key.
  static std::vector<Case> gather(const std::string& operation, Workload& work) {
    std::vector<Case> gathered;
    for (const char* interface : {"-pure", "-prehash", "-internal", "-mu"}) {
      for (const Case& vector : cases(operation + interface)) {
        if (vector.contains("prehash") && prehash_of(vector) == nullptr) continue;
        append(work.public_keys, vector.bytes("pk"));
        if (vector.contains("sk")) append(work.private_keys, vector.bytes("sk"));
        work.add(gathered.size(), vector.contains("mu") ? MessageForm::Hashed : MessageForm::Whole, message_of(vector),
                 vector.contains("rnd") ? vector.bytes("rnd") : Bytes());
        gathered.push_back(vector);
      }
    }
    return gathered;
  }

  void expect_accumulated_digest(size_t rounds) {
    keccak::Sponge inputs = keccak::shake128();
    Bytes seeds(32 * rounds);
    inputs.squeeze(seeds);
    keccak::Sponge outputs = keccak::shake128();
    constexpr size_t step = 100;
    std::vector<Bytes> results(rounds / step);
    in_parallel(rounds, step, [&](size_t first, size_t count) {
      const Algorithm& alg = algorithm();
      Workload work{alg, Bytes(count * alg.public_key_size), Bytes(count * alg.private_key_size)};
      backend().generate({alg, ByteView(seeds).subspan(32 * first, 32 * count), work.public_keys, work.private_keys});
      for (size_t i = 0; i < count; ++i) work.add(i, MessageForm::Whole, Bytes(2), Bytes(32));
      const Bytes signatures = work.sign(backend());
      EXPECT_EQ(work.verify(backend(), signatures), Bytes(count, 1));
      for (size_t i = 0; i < count; ++i) {
        append(results[first / step], work.batch().public_key(i));
        append(results[first / step], element(ByteView(signatures), i, alg.signature_size));
      }
    });
    for (const Bytes& result : results) outputs.absorb(result);
    Bytes digest(32);
    outputs.squeeze(digest);
    const std::vector<Case> known = cases("accumulated");
    const auto expected =
        std::ranges::find_if(known, [&](auto& c) { return std::stoul(c.at("iterations")) == rounds; });
    ASSERT_NE(expected, known.end());
    EXPECT_EQ(digest, expected->bytes("digest"));
  }

 private:
  static const DigestAlgorithm* prehash_of(const Case& vector) {
    const std::map<std::string, std::string> names = {
        {"sha2-224", "sha224"},    {"sha2-256", "sha256"},        {"sha2-384", "sha384"},   {"sha2-512", "sha512"},
        {"sha3-224", "sha3_224"},  {"sha3-256", "sha3_256"},      {"sha3-384", "sha3_384"}, {"sha3-512", "sha3_512"},
        {"shake-256", "shake256"}, {"sha2-512/256", "sha512_256"}};
    const auto name = vector.contains("prehash") ? names.find(vector.at("prehash")) : names.end();
    return name == names.end() ? nullptr : find_digest(name->second);
  }

  static Bytes message_of(const Case& vector) {
    if (vector.contains("mu")) return vector.bytes("mu");
    Bytes message;
    const DigestAlgorithm* prehash = prehash_of(vector);
    if (vector.contains("context"))
      append(message, Frame(algorithm(), {vector.bytes("context"), prehash}).header.view());
    if (prehash != nullptr) {
      append(message, Hasher().digest(*prehash, vector.bytes("message")).view());
    } else {
      append(message, vector.bytes("message"));
    }
    return message;
  }
};

TEST_P(Vectors, SelfTest) { EXPECT_NO_THROW(self_test(backend(), algorithm())); }

TEST_P(Vectors, KeyGeneration) {
  NEEDS_VECTORS();
  Bytes seeds;
  Bytes expected_public;
  Bytes expected_private;
  for (const Case& vector : cases("keygen")) {
    append(seeds, vector.bytes("seed"));
    append(expected_public, vector.bytes("pk"));
    append(expected_private, vector.bytes("sk"));
  }
  ASSERT_FALSE(seeds.empty());
  Bytes public_keys(expected_public.size());
  Bytes private_keys(expected_private.size());
  backend().generate({algorithm(), seeds, public_keys, private_keys});
  EXPECT_EQ(first_difference(public_keys, expected_public, algorithm().public_key_size), -1);
  EXPECT_EQ(first_difference(private_keys, expected_private, algorithm().private_key_size), -1);

  Bytes public_only(expected_public.size());
  backend().generate({algorithm(), seeds, public_only, {}});
  EXPECT_EQ(first_difference(public_only, expected_public, algorithm().public_key_size), -1);
}

TEST_P(Vectors, Signing) {
  NEEDS_VECTORS();
  Workload work{algorithm()};
  Bytes expected;
  for (const Case& vector : gather("siggen", work)) append(expected, vector.bytes("signature"));
  ASSERT_GT(work.items.size(), 70);
  EXPECT_EQ(first_difference(work.sign(backend()), expected, algorithm().signature_size), -1);
}

TEST_P(Vectors, Verification) {
  NEEDS_VECTORS();
  Workload work{algorithm()};
  Bytes signatures;
  Bytes expected;
  for (const Case& vector : gather("sigver", work)) {
    append(signatures, vector.bytes("signature"));
    expected.push_back(vector.at("valid") == "true");
  }
  ASSERT_GT(work.items.size(), 35);
  EXPECT_EQ(work.verify(backend(), signatures), expected);
}

TEST_P(Vectors, Accumulated) {
  NEEDS_VECTORS();
  expect_accumulated_digest(100);
  if (!slow()) expect_accumulated_digest(10000);
}

INSTANTIATE_TEST_SUITE_P(MlDsa, Vectors, BackendTest::everything(), BackendTest::label);

}  // namespace
}  // namespace pqsign::test
