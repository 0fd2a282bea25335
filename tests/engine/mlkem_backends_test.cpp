// ML-KEM's public known answers, and the portable form's bytes, on every back end.
#include <algorithm>
#include <numeric>

#include "engine/core/base/error.h"
#include "engine/core/hashes/keccak/sponge.h"
#include "engine/core/scheme/key.h"
#include "engine/device/self_test.h"
#include "engine/schemes/mlkem/polynomial.h"
#include "tests/support/algorithms.h"
#include "tests/support/backends.h"
#include "tests/support/vectors.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

class KemVectors : public BackendTest {
 protected:
  struct Pairs {
    Bytes ek;
    Bytes dk;
  };
  struct Sent {
    Bytes ciphertexts;
    Bytes secrets;
  };

  // That field of every case of this parameter set, back to back.
  static Bytes column(const std::string& file, const std::string& field) {
    Bytes all;
    for (const Case& vector : load_cases("ml-kem/" + file + ".jsonl")) {
      if (&vector.algorithm() == &algorithm()) append(all, vector.bytes(field));
    }
    EXPECT_FALSE(all.empty());
    return all;
  }

  static std::vector<uint32_t> own_keys(size_t count) {
    std::vector<uint32_t> items(count);
    std::iota(items.begin(), items.end(), 0);
    return items;
  }

  static Pairs generate(Backend& on, ByteView seeds) {
    const size_t count = seeds.size() / 64;
    Pairs keys{Bytes(count * algorithm().public_key_size), Bytes(count * algorithm().private_key_size)};
    on.generate({algorithm(), seeds, keys.ek, keys.dk});
    return keys;
  }

  static Sent encapsulate(Backend& on, std::span<const uint32_t> items, ByteView ek, ByteView m) {
    Sent sent{Bytes(items.size() * algorithm().ciphertext_size), Bytes(items.size() * 32)};
    on.encapsulate({algorithm(), items, ek}, m, sent.ciphertexts, sent.secrets);
    return sent;
  }

  static Bytes decapsulate(Backend& on, std::span<const uint32_t> items, ByteView dk, ByteView ciphertexts) {
    Bytes secrets(items.size() * 32);
    on.decapsulate({algorithm(), items, dk}, ciphertexts, secrets);
    return secrets;
  }

  Bytes accumulated_digest(size_t rounds) {
    const size_t size = algorithm().ciphertext_size;
    Bytes seeds(64 * rounds);
    Bytes m(32 * rounds);
    Bytes noise(size * rounds);
    keccak::Sponge inputs = keccak::shake128();
    for (size_t i = 0; i < rounds; ++i) {
      for (Bytes* array : {&seeds, &m, &noise}) inputs.squeeze(element(ByteSpan(*array), i, array->size() / rounds));
    }
    const Pairs keys = generate(backend(), seeds);
    const Sent sent = encapsulate(backend(), own_keys(rounds), keys.ek, m);
    const Bytes rejected = decapsulate(backend(), own_keys(rounds), keys.dk, noise);
    keccak::Sponge outputs = keccak::shake128();
    for (size_t i = 0; i < rounds; ++i) {
      for (const Bytes* array : {&keys.ek, &sent.ciphertexts, &sent.secrets, &rejected}) {
        outputs.absorb(element(ByteView(*array), i, array->size() / rounds));
      }
    }
    Bytes digest(32);
    outputs.squeeze(digest);
    return digest;
  }
};

TEST_P(KemVectors, SelfTest) { EXPECT_NO_THROW(self_test(backend(), algorithm())); }

TEST_P(KemVectors, KeyGeneration) {
  NEEDS_VECTORS();
  const Bytes seeds = column("keygen", "seed");
  const Pairs keys = generate(backend(), seeds);
  EXPECT_EQ(first_difference(keys.ek, column("keygen", "ek"), algorithm().public_key_size), -1);
  EXPECT_EQ(first_difference(keys.dk, column("keygen", "dk"), algorithm().private_key_size), -1);
  Bytes public_only(keys.ek.size());
  backend().generate({algorithm(), seeds, public_only, {}});
  EXPECT_EQ(first_difference(public_only, keys.ek, algorithm().public_key_size), -1);
}

TEST_P(KemVectors, Encapsulation) {
  NEEDS_VECTORS();
  const Bytes m = column("encaps", "m");
  const std::vector<uint32_t> items = own_keys(m.size() / 32);
  const Sent sent = encapsulate(backend(), items, column("encaps", "ek"), m);
  EXPECT_EQ(first_difference(sent.ciphertexts, column("encaps", "ct"), algorithm().ciphertext_size), -1);
  EXPECT_EQ(sent.secrets, column("encaps", "ss"));
  EXPECT_EQ(decapsulate(backend(), items, column("encaps", "dk"), sent.ciphertexts), sent.secrets);
}

TEST_P(KemVectors, Decapsulation) {
  NEEDS_VECTORS();
  const Bytes expected = column("decaps", "ss");
  EXPECT_EQ(decapsulate(backend(), own_keys(expected.size() / 32), column("decaps", "dk"), column("decaps", "ct")),
            expected);
}

TEST_P(KemVectors, Accumulated) {
  NEEDS_VECTORS();
  size_t checked = 0;
  for (const Case& vector : load_cases("ml-kem/accumulated.jsonl")) {
    const size_t rounds = std::stoul(vector.at("iterations"));
    if (&vector.algorithm() != &algorithm() || rounds > (slow() ? 100 : 10000)) continue;
    EXPECT_EQ(accumulated_digest(rounds), vector.bytes("digest")) << rounds << " rounds";
    ++checked;
  }
  EXPECT_EQ(checked, slow() ? 1U : 2U);
}

TEST_P(KemVectors, SharedKeysInAnyOrderAndAnyCount) {
  std::mt19937 random(9);
  const Pairs keys = generate(oracle(), random_bytes(random, 64 * 11));
  for (const auto& [count, key_count] : {std::pair{0, 1}, {1, 1}, {9, 1}, {slow() ? 27 : 1027, 11}}) {
    std::vector<uint32_t> items(count);
    for (uint32_t& key : items) key = random() % key_count;
    const Bytes m = random_bytes(random, 32 * items.size());
    const Sent expected = encapsulate(oracle(), items, keys.ek, m);
    const Sent sent = encapsulate(backend(), items, keys.ek, m);
    EXPECT_EQ(first_difference(sent.ciphertexts, expected.ciphertexts, algorithm().ciphertext_size), -1);
    EXPECT_EQ(first_difference(sent.secrets, expected.secrets, 32), -1);
    EXPECT_EQ(first_difference(decapsulate(backend(), items, keys.dk, sent.ciphertexts), sent.secrets, 32), -1);
  }
}

// Most such changes leave the decrypted message as it was, so only the comparison of ciphertexts can notice them.
TEST_P(KemVectors, AChangeInAnyByteGivesTheRejectionSecret) {
  std::mt19937 random(10);
  const size_t size = algorithm().ciphertext_size;
  const Pairs key = generate(oracle(), random_bytes(random, 64));
  const Bytes good = encapsulate(oracle(), own_keys(1), key.ek, random_bytes(random, 32)).ciphertexts;
  Bytes changed;
  Bytes expected;
  for (size_t at = size - 1; at < size; at -= slow() ? 59 : 1) {
    Bytes ciphertext = good;
    ciphertext[at] ^= 1 << random() % 8;
    append(changed, ciphertext);
    append(expected, keccak::shake256().absorb(ByteView(key.dk).last(32)).absorb(ciphertext).squeeze<32>());
  }
  const std::vector<uint32_t> items(expected.size() / 32);
  EXPECT_EQ(first_difference(decapsulate(backend(), items, key.dk, changed), expected, 32), -1);
}

// Lazy reduction comes nearest to overflow where every coefficient is extreme.
TEST_P(KemVectors, ExtremeCoefficients) {
  std::mt19937 random(11);
  const size_t vector_size = algorithm().public_key_size - 32;
  Pairs keys = generate(oracle(), random_bytes(random, 64 * 4));
  Bytes ciphertexts;
  for (size_t key = 0; key < 4; ++key) {
    mlkem::Poly f;
    for (int i = 0; i < mlkem::n; ++i) f[i] = key < 2 || i % 4 < 2 ? mlkem::q - 1 : 0;
    for (size_t at = 0; at < vector_size; at += mlkem::packed_size(12)) {
      mlkem::byte_encode(f, 12, element(ByteSpan(keys.ek), key, algorithm().public_key_size).subspan(at));
      mlkem::byte_encode(f, 12, element(ByteSpan(keys.dk), key, algorithm().private_key_size).subspan(at));
    }
    append(ciphertexts, Bytes(algorithm().ciphertext_size, key % 2 == 0 ? 0xff : 0));
  }
  const Bytes m(32 * 4, 0xff);
  EXPECT_EQ(encapsulate(backend(), own_keys(4), keys.ek, m).ciphertexts,
            encapsulate(oracle(), own_keys(4), keys.ek, m).ciphertexts);
  EXPECT_EQ(decapsulate(backend(), own_keys(4), keys.dk, ciphertexts),
            decapsulate(oracle(), own_keys(4), keys.dk, ciphertexts));
}

INSTANTIATE_TEST_SUITE_P(MlKem, KemVectors, BackendTest::everything("ML-KEM"), BackendTest::label);

template <class Check>
bool is_accepted(Check check) {
  try {
    check();
    return true;
  } catch (const Error&) {
    return false;
  }
}

TEST(KemKeys, TheStandardsChecks) {
  NEEDS_VECTORS();
  for (const Case& vector : load_cases("ml-kem/ek-check.jsonl")) {
    EXPECT_EQ(is_accepted([&] { check_public_key(vector.algorithm(), vector.bytes("ek")); }),
              vector.at("valid") == "true")
        << vector.at("id");
  }
  for (const Case& vector : load_cases("ml-kem/dk-check.jsonl")) {
    EXPECT_EQ(is_accepted([&] { completed_key(vector.algorithm(), {}, vector.bytes("dk")); }),
              vector.at("valid") == "true")
        << vector.at("id");
  }
}

TEST(KemKeys, EveryCoefficientMustBeBelowQ) {
  const Algorithm& algorithm = algorithm_named("ml-kem-512");
  for (int at = 0; at < 2 * mlkem::n; ++at) {
    for (const int32_t value : {mlkem::q - 1, mlkem::q, 4095}) {
      mlkem::Poly f{};
      f[at % mlkem::n] = value;
      Bytes key(algorithm.public_key_size);
      mlkem::byte_encode(f, 12, ByteSpan(key).subspan(at / mlkem::n * mlkem::packed_size(12)));
      ASSERT_EQ(is_accepted([&] { check_public_key(algorithm, key); }), value < mlkem::q) << at;
    }
  }
}

}  // namespace
}  // namespace pqsign::test
