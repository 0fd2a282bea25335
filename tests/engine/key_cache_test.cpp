#include "engine/core/scheme/key_cache.h"

#include <gtest/gtest.h>

#include "engine/device/cpu/cpu.h"
#include "engine/schemes/mldsa/parameters.h"
#include "tests/support/algorithms.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

// Whether the cache had the value.
template <class T = int>
bool was_cached(KeyCache* cache, std::string_view source) {
  bool cached = true;
  Expansion expansion;
  const T value = expansion.of<T>(cache, as_bytes(source), [&](T& out) {
    cached = false;
    out = static_cast<uint8_t>(source.back());
  });
  EXPECT_EQ(value, source.back());
  return cached;
}

TEST(KeyCache, DropsTheValueThatWasUsedLongestAgo) {
  KeyCache cache(2);
  EXPECT_FALSE(was_cached(&cache, "aaaaaaaa") || was_cached(&cache, "bbbbbbbb"));
  EXPECT_TRUE(was_cached(&cache, "aaaaaaaa"));
  EXPECT_FALSE(was_cached(&cache, "cccccccc"));
  EXPECT_TRUE(was_cached(&cache, "aaaaaaaa"));
  EXPECT_FALSE(was_cached(&cache, "bbbbbbbb"));
  EXPECT_EQ(cache.size(), 2U);
}

TEST(KeyCache, TellsApartTypesAndSourcesThatBeginAlike) {
  KeyCache cache;
  EXPECT_FALSE(was_cached(&cache, "12345678a") || was_cached<int64_t>(&cache, "12345678a"));
  EXPECT_FALSE(was_cached(&cache, "12345678b") || was_cached(&cache, "12345678bb"));
}

TEST(KeyCache, KeepsNothingWithoutRoom) {
  KeyCache cache(0);
  EXPECT_FALSE(was_cached(&cache, "aaaaaaaa") || was_cached(&cache, "aaaaaaaa") || was_cached(nullptr, "aaaaaaaa"));
}

TEST(KeyCache, LeavesAValueToWhoeverStillUsesIt) {
  KeyCache cache(1);
  Expansion expansion;
  const int& held = expansion.of<int>(&cache, as_bytes("aaaaaaaa"), [](int& out) { out = 7; });
  EXPECT_FALSE(was_cached(&cache, "bbbbbbbb"));
  EXPECT_EQ(held, 7);
}

// The items go a few at a time, from several threads, through a cache that is too small for their keys.
TEST(KeyCache, ChangesNoSignatureAndNoVerdict) {
  for (const char* name : {"ml-dsa-44", "ml-dsa-65", "ml-dsa-87"}) {
    const Algorithm& algorithm = algorithm_named(name);
    const Workload work = Workload::seeded(algorithm, 24, 3, true);
    const Bytes expected = work.sign(oracle());
    Bytes other_t1 = work.public_keys;  // the same rho, and so the same matrix
    for (size_t key = 1; key <= 3; ++key) other_t1[key * algorithm.public_key_size - 1] ^= 0x40;
    KeyCache cache(5);
    const auto backend = cpu::open(cpu::fastest_path());
    for (const size_t step : {1, 2}) {
      in_parallel(work.items.size(), step, [&](size_t first, size_t count) {
        Batch batch = work.batch(first, count);
        batch.key_cache = &cache;
        const size_t size = algorithm.signature_size;
        Bytes signatures(count * size);
        Bytes verdicts(count);
        const ByteView randomness = ByteView(work.randomness).subspan(first * mldsa::rnd_size, count * mldsa::rnd_size);
        backend->sign_and_verify(batch, randomness, signatures, verdicts);
        EXPECT_EQ(first_difference(signatures, ByteView(expected).subspan(first * size, count * size), size), -1);
        EXPECT_EQ(verdicts, Bytes(count, 1));
        batch.public_keys = other_t1;
        backend->verify(batch, signatures, verdicts);
        EXPECT_EQ(verdicts, Bytes(count, 0));
      });
    }
    EXPECT_EQ(cache.size(), &cpu::fastest_path() == &cpu::paths().back() ? 0U : 5U);  // the portable form keeps nothing
  }
}

}  // namespace
}  // namespace pqsign::test
