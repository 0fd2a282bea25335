// SLH-DSA on every back end: NIST's cases with the standard sets, and all that takes many signatures with small trees.
#include "engine/core/base/memo.h"
#include "engine/device/batcher.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/self_test.h"
#include "engine/schemes/slhdsa/forest.h"
#include "tests/support/backends.h"
#include "tests/support/emulated_kernels.h"
#include "tests/support/emulator.h"
#include "tests/support/slhdsa_small_trees.h"
#include "tests/support/vectors.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

class SlhDsaVectors : public BackendTest {
 protected:
  // One signature of an s set takes seconds without lanes. Such a back end gets one case of each, and under a
  // sanitizer the f sets get one and the s sets none, unless $PQSIGN_ALL_VECTORS is set.
  static std::vector<Case> cases(const std::string& file) {
    std::vector<Case> all = load_cases("slh-dsa/" + file + ".jsonl");
    std::erase_if(all, [](const Case& vector) { return &vector.algorithm() != &algorithm(); });
    EXPECT_GE(all.size(), 4U);
    if (std::getenv("PQSIGN_ALL_VECTORS") != nullptr) return all;
    const bool small = algorithm().name.ends_with('s');
    if (std::getenv("PQSIGN_SANITIZED") != nullptr) {
      all.resize(small ? 0 : 1);
    } else if (is("emulated") || (small && is("portable"))) {
      all.resize(1);
    }
    return all;
  }
};

TEST_P(SlhDsaVectors, KeyGeneration) {
  NEEDS_VECTORS();
  Bytes seeds;
  std::pair<Bytes, Bytes> expected;
  for (const Case& vector : cases("keygen")) {
    append(seeds, vector.bytes("seed"));
    append(expected.first, vector.bytes("pk"));
    append(expected.second, vector.bytes("sk"));
  }
  if (seeds.empty()) GTEST_SKIP() << "too slow under a sanitizer";
  std::pair made{Bytes(expected.first.size()), Bytes(expected.second.size())};
  backend().generate({algorithm(), seeds, made.first, made.second});
  EXPECT_EQ(made, expected);
}

// The deterministic cases take a user's way, on which the longer messages are hashed in two passes before the batch.
TEST_P(SlhDsaVectors, Signing) {
  NEEDS_VECTORS();
  const std::vector<Case> all = cases("siggen");
  if (all.empty()) GTEST_SKIP() << "too slow under a sanitizer";
  for (const Case& vector : all) {
    const Bytes private_key = vector.bytes("sk");
    const Key key = make_key(algorithm(), ByteView(private_key).last(algorithm().public_key_size), private_key);
    const Bytes message = vector.bytes("message");
    const Bytes context = vector.bytes("context");
    Framing framing{context};
    if (vector.contains("prehash"))
      framing.prehash = find_digest(vector.at("prehash") == "sha2-512" ? "sha512" : "shake256");

    Batcher batcher(backend().absorber());
    Bytes signature;
    if (vector.contains("rnd")) {
      Workload work{algorithm(), key.public_key, private_key};
      work.add(0, MessageForm::Whole, joined(Frame(algorithm(), framing).header.view(), message), vector.bytes("rnd"));
      signature = work.sign(backend());
    } else {
      const Ticket ticket = batcher.add(key, Message::whole(message, framing));
      batcher.sign(backend(), {.deterministic = true});
      append(signature, batcher.signature(ticket));
    }
    EXPECT_EQ(as_text(Hasher().digest(*find_digest("sha256"), signature).view()),
              as_text(vector.bytes("signature_sha256")))
        << vector.at("id");

    batcher.clear();
    const Ticket good = batcher.add(key, Message::whole(message, framing), signature);
    const Ticket shortened = batcher.add(key, Message::whole(ByteView(message).subspan(1), framing), signature);
    batcher.verify(backend());
    EXPECT_TRUE(batcher.valid(good)) << vector.at("id");
    EXPECT_FALSE(batcher.valid(shortened)) << vector.at("id");
  }
}

INSTANTIATE_TEST_SUITE_P(Sets, SlhDsaVectors, BackendTest::everything("SLH-DSA"), BackendTest::label);

// For each of the six kinds of hash functions.
class SlhDsaSmallTrees : public BackendTest {
 public:
  static auto fast_sets() {
    return testing::Combine(testing::Values("portable", "avx2", "avx512", "emulated", "cuda"),
                            testing::Values("slh-dsa-sha2-128f", "slh-dsa-sha2-192f", "slh-dsa-sha2-256f",
                                            "slh-dsa-shake-128f", "slh-dsa-shake-192f", "slh-dsa-shake-256f"));
  }

 protected:
  struct Signed {
    const Algorithm small = with_small_trees(algorithm());
    const Workload work = Workload::seeded(small, std::getenv("PQSIGN_SANITIZED") != nullptr ? 5 : 11, 3, true);
    const Bytes signatures = work.sign(oracle());
  };

  // The oracle's signatures are made once, for all the back ends.
  static const Signed& expected() {
    static std::map<int, Signed> made;
    return made[algorithm().set];
  }
};

TEST_P(SlhDsaSmallTrees, SameBytesWithTreesBuiltAndRecalled) {
  const auto& [small, work, signatures] = expected();
  for (const size_t step : {4, 100}) {
    EXPECT_EQ(first_difference(work.sign(backend(), step), signatures, small.signature_size), -1) << step;
  }
  EXPECT_EQ(work.verify(backend(), signatures), Bytes(work.items.size(), 1));
}

TEST_P(SlhDsaSmallTrees, SelfCheckPassesGoodSignaturesOnly) {
  Workload work = expected().work;
  const uint32_t spoiled = work.items[0].key;
  work.public_keys[(spoiled + 1) * work.algorithm.public_key_size - 1] ^= 1;
  Bytes signatures(expected().signatures.size());
  Bytes verdicts(work.items.size());
  backend().sign_and_verify(work.batch(), work.randomness, signatures, verdicts);
  for (size_t i = 0; i < verdicts.size(); ++i) EXPECT_EQ(verdicts[i], work.items[i].key != spoiled) << i;
}

// Item 0 comes whole and item 3 hashed. Every node of a signature matters, R included, and its neighbours do not.
TEST_P(SlhDsaSmallTrees, EachDamagedNodeFails) {
  const auto& [small, good, signatures] = expected();
  const size_t n = small.randomness_size;
  const size_t stride = slow() || is("portable") ? 23 : 1;
  Workload work{small, good.public_keys};
  Bytes given;
  Bytes verdicts;
  for (size_t node = 0; node < small.signature_size / n; node += stride) {
    for (const size_t i : {0, 3, 1}) {
      work.add(good.items[i].key, good.items[i].form, good.batch().message(good.items[i]), {});
      append(given, element(ByteView(signatures), i, small.signature_size));
      verdicts.push_back(i == 1);
      if (i != 1) given[given.size() - small.signature_size + node * n + node % n] ^= 1 << node % 8;
    }
  }
  EXPECT_EQ(first_difference(work.verify(backend(), given), verdicts, 1), -1);
}

INSTANTIATE_TEST_SUITE_P(Hashes, SlhDsaSmallTrees, SlhDsaSmallTrees::fast_sets(), BackendTest::label);

TEST(SlhDsa, EverySetPassesItsSelfTest) {
  if (std::getenv("PQSIGN_SANITIZED") != nullptr) GTEST_SKIP() << "too slow under a sanitizer";
  for (const Algorithm* algorithm : builtin_algorithms()) {
    if (algorithm->family == "SLH-DSA" && algorithm->bound_to.empty())
      self_test(*cpu::open(cpu::fastest_path()), *algorithm);
  }
}

TEST(SlhDsa, ManyThreadsOnOneSignatureGiveTheSameBytes) {
  const Workload work = Workload::seeded(algorithm_named("slh-dsa-sha2-128f"), 1, 1, true);
  EXPECT_TRUE(work.sign(*cpu::open(cpu::fastest_path(), 5)) == work.sign(oracle()));
}

// The tests below call the emulated kernels directly, to choose their memo and to see their memory.
class EmulatedSlhDsa : public testing::Test {
 protected:
  Bytes sign(const Workload& work) { return sign(work, memo_); }

  Bytes sign(const Workload& work, Memo& memo) {
    Batch batch = work.batch();
    batch.memo = &memo;
    Bytes signatures(work.items.size() * small_.signature_size);
    emulated_slhdsa.sign(stream_, batch, work.randomness, signatures, {});
    return signatures;
  }

  bool left(ByteView bytes) const { return as_text(stream_.left_behind()).find(as_text(bytes)) != std::string::npos; }

  const Algorithm small_ = with_small_trees(algorithm_named("slh-dsa-shake-128f"));
  EmulatedStream stream_;
  Memo memo_;
};

TEST_F(EmulatedSlhDsa, TheTopTreeIsKeptAndNotBuiltAgain) {
  const Workload work = Workload::seeded(small_, 1, 1, true);
  const auto p = slhdsa::Parameters::of(small_.set);
  const Bytes honest = sign(work);

  // A top tree of zeros, planted in a new memo, shows in the signature's last path.
  Memo planted;
  Bytes name;
  append(name, slhdsa::fingerprint_of(p, ByteView(work.private_keys).first(p.seed_size())));
  append(name, std::to_array<uint8_t>({5, 0, 0, 0, 0, 0, 0, 0}));  // its layer and its index
  Bytes kept;
  ASSERT_TRUE(memo_.append_to(kept, name));
  EXPECT_EQ(as_text(kept).substr(0, p.n), as_text(work.public_keys).substr(p.n));
  planted.keep(name, Bytes(kept.size()));
  Bytes expected = honest;
  std::ranges::fill(ByteSpan(expected).last(p.h_prime * p.n), 0);
  EXPECT_EQ(sign(work, planted), expected);
}

TEST_F(EmulatedSlhDsa, AMemoDoesNotConfuseKeysThatDifferInTheirSecretAlone) {
  Workload work = Workload::seeded(small_, 1, 1, true);
  sign(work);
  work.private_keys[0] ^= 1;
  EXPECT_EQ(sign(work), work.sign(oracle()));
}

TEST_F(EmulatedSlhDsa, NoSecretLiesInABufferThatIsNotWiped) {
  const Workload work = Workload::seeded(small_, 1, 1, true);
  const ByteView key = work.private_keys;
  const ByteView sk_seed = key.first(16);
  const ByteView sk_prf = key.subspan(16, 16);
  Bytes public_key(small_.public_key_size);
  Bytes private_key(small_.private_key_size);
  emulated_slhdsa.generate(stream_, {small_, key.first(small_.seed_size), public_key, private_key});
  EXPECT_TRUE(left(key.last(16)));
  EXPECT_FALSE(left(sk_seed) || left(sk_prf));

  const Bytes signature = sign(work);
  EXPECT_TRUE(left(signature));
  EXPECT_FALSE(left(sk_seed) || left(sk_prf) || left(work.randomness));

  // The top tree's chains begin with PRF(PK.seed, SK.seed, ADRS). A signature shows one only where its digit is 0.
  for (uint8_t key_pair = 0; key_pair < 4; ++key_pair) {
    for (uint8_t chain = 0; chain < 35; ++chain) {
      std::array<uint8_t, 32> adrs{};
      adrs[3] = 5;   // the layer
      adrs[19] = 5;  // WOTS_PRF
      adrs[23] = key_pair;
      adrs[27] = chain;
      const auto secret = keccak::shake256().absorb(key.subspan(32, 16)).absorb(adrs).absorb(sk_seed).squeeze<16>();
      EXPECT_EQ(left(secret), as_text(signature).find(as_text(secret)) != std::string::npos);
    }
  }
}

TEST(Memo, KeepsTheFirstValueOfANameUntilItIsFull) {
  Memo memo(10);
  Bytes found;
  memo.keep(as_bytes("a"), as_bytes("123"));
  memo.keep(as_bytes("a"), as_bytes("456"));
  memo.keep(as_bytes("b"), as_bytes("78"));
  EXPECT_TRUE(memo.append_to(found, as_bytes("a")) && memo.append_to(found, as_bytes("b")));
  memo.keep(as_bytes("c"), as_bytes("9999"));
  EXPECT_FALSE(memo.append_to(found, as_bytes("a")));
  EXPECT_TRUE(memo.append_to(found, as_bytes("c")));
  EXPECT_EQ(as_text(found), "123789999");
}

}  // namespace
}  // namespace pqsign::test
