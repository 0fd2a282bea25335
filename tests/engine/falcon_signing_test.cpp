// Every back end signs as the specification's own algorithms do, and what it signs says nothing of the key.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "engine/core/scheme/key.h"
#include "engine/core/scheme/message.h"
#include "engine/core/scheme/signature.h"
#include "engine/device/batcher.h"
#include "engine/device/cpu/cpu.h"
#include "engine/schemes/falcon/portable.h"
#include "engine/schemes/falcon/preimage.h"
#include "tests/bench/falcon_rival.h"
#include "tests/support/algorithms.h"
#include "tests/support/backends.h"
#include "tests/support/emulator.h"
#include "tests/support/falcon_textbook.h"
#include "tests/support/vectors.h"
#include "tests/support/workload.h"

extern template pqsign::gpu::SignatureOperations<pqsign::test::EmulatedStream> pqsign::falcon::gpu::operations(int set);

namespace pqsign::test {
namespace {

// How far the moments of many (s1, s2) are from those of a spherical Gaussian of width sigma, in standard deviations.
struct Departures {
  double norm_mean;
  double norm_variance;
  double mean;        // along the key's Gram-Schmidt vectors, at every root
  double covariance;  // the same

  double worst() const {
    return std::max({std::abs(norm_mean), std::abs(norm_variance), std::abs(mean), std::abs(covariance)});
  }
};

Departures departures(const Workload& work, ByteView signatures) {
  using Number = std::complex<double>;
  const Algorithm& algorithm = work.algorithm;
  const int n = algorithm.set;
  const double sigma = falcon::with_parameters(n, []<class P>(P) { return P::sigma; });
  const textbook::PrivateKey key(algorithm, work.private_keys);
  const textbook::Values f = textbook::fft(key.f), g = textbook::fft(key.g);
  const textbook::Integers h = textbook::decode_h(algorithm, work.public_keys);

  std::vector<std::array<Number, 5>> sums(n / 2);  // of u, v, |u|^2 - 1, |v|^2 - 1 and u v*
  std::array<double, 2> norms{};
  for (size_t i = 0; i < work.items.size(); ++i) {
    const ByteView signature = element(signatures, i, algorithm.signature_size);
    const textbook::Integers c =
        textbook::hash_to_point(algorithm, signature.subspan(1, 40), work.batch().message(work.items[i]));
    const textbook::Integers s2 = textbook::decode_s2(algorithm, signature);
    const textbook::Values a = textbook::fft(textbook::recover_s1(c, s2, h)), b = textbook::fft(s2);
    double norm = 0;
    for (int j = 0; j < n / 2; ++j) {
      const double unit = sigma * std::sqrt(n * (std::norm(f[j]) + std::norm(g[j])));
      const Number u = (a[j] * std::conj(g[j]) - b[j] * std::conj(f[j])) / unit;
      const Number v = (a[j] * f[j] + b[j] * g[j]) / unit;
      const std::array<Number, 5> terms = {u, v, std::norm(u) - 1, std::norm(v) - 1, u * std::conj(v)};
      for (size_t k = 0; k < terms.size(); ++k) sums[j][k] += terms[k];
      norm += std::norm(u) + std::norm(v);
    }
    const double standard = (norm - n) / std::sqrt(n);
    norms = {norms[0] + standard, norms[1] + standard * standard - 1};
  }
  const auto count = static_cast<double>(work.items.size());
  double mean = 0;        // a sum of n exponentials
  double covariance = 0;  // n squares of normals, and n/2 exponentials
  for (const auto& sum : sums) {
    mean += (std::norm(sum[0]) + std::norm(sum[1])) / count;
    covariance += (std::norm(sum[2]) + std::norm(sum[3]) + std::norm(sum[4])) / count;
  }
  return {norms[0] / std::sqrt(count), norms[1] / std::sqrt(2 * count), (mean - n) / std::sqrt(n),
          (covariance - 1.5 * n) / std::sqrt(2.5 * n)};
}

// Distinct messages for one key.
Workload numbered_messages(const Algorithm& algorithm, uint32_t count) {
  Workload work = Workload::seeded(algorithm, 0, 1, true);
  std::mt19937 random(count);
  for (uint32_t i = 0; i < count; ++i)
    work.add(0, MessageForm::Whole, as_bytes(std::to_string(i)), random_bytes(random, falcon::randomness_size));
  return work;
}

class FalconSigning : public BackendTest {
 protected:
  static ByteView nth(ByteView signatures, size_t index) {
    return without_filling(algorithm(), element(signatures, index, algorithm().signature_size));
  }

  static textbook::Signed by_the_book(const Workload& work, size_t index) {
    const Item& item = work.items[index];
    return textbook::sign(algorithm(), work.batch().private_key(item.key), work.batch().message(item),
                          element(ByteView(work.randomness), index, falcon::randomness_size));
  }

  // Keys from the vectors, and `count` items that each use the first.
  static Workload with_known_keys(size_t keys, uint32_t count) {
    Workload work{algorithm()};
    for (const Case& known : load_cases("falcon/kat.jsonl")) {
      if (&known.algorithm() != &algorithm() || work.public_keys.size() == keys * algorithm().public_key_size) continue;
      append(work.public_keys, known.bytes("pk"));
      append(work.private_keys, known.bytes("sk"));
    }
    std::mt19937 random(3);
    while (work.items.size() < count)
      work.add(0, MessageForm::Whole, {}, random_bytes(random, falcon::randomness_size));
    return work;
  }
};

TEST_P(FalconSigning, GivesTheSpecificationsBytesWithATreeAndWithout) {
  NEEDS_VECTORS();
  for (const uint32_t keys : {1, 9}) {
    Workload work = with_known_keys(keys, 9);
    for (uint32_t i = 0; i < 9; ++i) work.items[i].key = i % keys;
    const Bytes signatures = work.sign(backend());
    for (size_t i = 0; i < 9; i += slow() ? 4 : 1)
      EXPECT_EQ(as_text(nth(signatures, i)), as_text(by_the_book(work, i).signature)) << keys << " " << i;
  }
}

// One attempt in 250,000 is too long with Falcon-512, and a search found this one. With Falcon-1024 it is one in 10^9.
TEST_P(FalconSigning, SamplesAgainAfterALongVectorAndLeavesItsNeighbours) {
  NEEDS_VECTORS();
  if (algorithm().set != 512) GTEST_SKIP() << "no long vector is known for this set";
  for (const size_t keys : {1, 2}) {
    Workload work = with_known_keys(keys, 3);
    const ByteSpan rare = element(ByteSpan(work.randomness), 1, falcon::randomness_size);
    std::ranges::fill(rare, 0);
    const uint32_t found = 195664;
    std::memcpy(&rare[falcon::salt_size], &found, sizeof found);
    const Bytes signatures = work.sign(backend());
    for (size_t i = 0; i < 3; ++i) {
      const textbook::Signed expected = by_the_book(work, i);
      EXPECT_EQ(expected.attempts, i == 1 ? 2 : 1);
      EXPECT_EQ(as_text(nth(signatures, i)), as_text(expected.signature)) << keys << " " << i;
    }
  }
}

// So the answer that the self-test expects is the specification's.
TEST_P(FalconSigning, GivesTheSpecificationsBytesForTheSelfTestsInput) {
  Bytes counting(falcon::randomness_size);
  std::iota(counting.begin(), counting.end(), 0);
  const Key key = completed_key(algorithm(), ByteView(counting).first(falcon::seed_size), {});
  Workload work{algorithm(), key.public_key, joined(key.private_key, {})};
  work.add(0, MessageForm::Whole, ByteView(counting).first(32), counting);
  Bytes expected = by_the_book(work, 0).signature;
  expected.resize(algorithm().signature_size);
  EXPECT_EQ(work.sign(backend()), expected);
}

TEST_P(FalconSigning, AHashedMessageBringsItsSaltAndAcceptsNoOther) {
  Workload work = numbered_messages(algorithm(), 1);
  const Bytes whole = work.sign(backend());
  const Key key = make_key(algorithm(), work.public_keys);
  MessageHash hash(key, {}, nth(whole, 0));
  MessageHasher(backend().absorber()).hash({&hash, 1}, std::array{ByteView(work.messages)});
  Bytes randomness = work.randomness;
  std::fill_n(randomness.begin(), falcon::salt_size, 0);
  work.add(0, MessageForm::Hashed, hash.bytes(), randomness);
  Bytes signatures = work.sign(backend());
  EXPECT_EQ(as_text(nth(signatures, 1)), as_text(nth(whole, 0)));
  EXPECT_EQ(work.verify(backend(), signatures), (Bytes{1, 1}));
  signatures[algorithm().signature_size + falcon::salt_size] ^= 1;
  EXPECT_EQ(work.verify(backend(), signatures), (Bytes{1, 0}));
}

TEST_P(FalconSigning, SignaturesAreSphericalWhateverTheBasis) {
  const Workload work = numbered_messages(algorithm(), slow() ? 100 : 600);
  const Departures found = departures(work, work.sign(backend()));
  EXPECT_LT(found.worst(), 5) << found.norm_mean << " " << found.norm_variance << " " << found.mean << " "
                              << found.covariance;
}

INSTANTIATE_TEST_SUITE_P(Falcon, FalconSigning, BackendTest::everything("Falcon"), BackendTest::label);

// The engine's own signing, but `skew(centre, leaf)` changes what its sampler is asked for.
Departures departures_with(const std::function<void(falcon::Complex<double>&, falcon::Leaf<double>&)>& skew) {
  using P = falcon::Falcon512;
  using Fft = falcon::Fourier<P, falcon::Alone>;
  struct {
    decltype(skew) change;
    falcon::LaneSampler<falcon::OneLane> honest;

    auto sample(falcon::Complex<double> centre, falcon::Leaf<double> leaf) {
      change(centre, leaf);
      return honest.sample(centre, leaf);
    }
  } sampler{skew};
  const Workload work = numbered_messages(algorithm_named("falcon-512"), 100);
  const auto key = std::make_unique<falcon::ExpandedKey<P>>();
  key->expand<falcon::Alone>(work.private_keys.data());
  sampler.honest.restart(0).start(&work.randomness[falcon::salt_size]);
  sampler.honest.select(1);
  Bytes signatures;
  for (size_t item = 0; item < work.items.size(); ++item) {
    const ByteView salt = ByteView(work.randomness).subspan(item * falcon::randomness_size, falcon::salt_size);
    textbook::Integers poly = textbook::hash_to_point(work.algorithm, salt, work.batch().message(work.items[item]));
    std::vector<falcon::Complex<double>> values(P::n);
    const falcon::Array<falcon::Complex<double>> t{values.data()};
    for (int i = 0; i < P::n; ++i) Fft::coefficient(t, i) = poly[i];
    falcon::sample_preimage<P, falcon::Alone>(t, *key, sampler);
    for (int i = 0; i < P::n; ++i) poly[i] = static_cast<int>(Fft::coefficient(t, i));
    append(signatures, textbook::encode_signature(work.algorithm, salt, poly));
    signatures.resize((item + 1) * P::signature_size);
  }
  EXPECT_GT(std::ranges::count(work.verify(oracle(), signatures), 1), 95)
      << "a skew that verification shows is no test";
  return departures(work, signatures);
}

TEST(FalconStatistics, FailOnSkewedSamplersWhoseSignaturesVerify) {
  EXPECT_LT(departures_with([](auto& /*centre*/, auto& /*leaf*/) {}).worst(), 5);
  EXPECT_LT(departures_with([](auto& /*centre*/, auto& leaf) { leaf.weight *= 1.04; }).norm_mean, -5);
  EXPECT_GT(departures_with([](auto& centre, auto& /*leaf*/) { centre.re += 0.2; }).mean, 5);
  // One width for every leaf leaves the norms about right, and shows the basis.
  EXPECT_GT(departures_with([](auto& /*centre*/, auto& leaf) { leaf = {1 / (2 * 1.48 * 1.48), 0.86}; }).covariance, 5);
}

TEST(FalconBatcher, NeverSignsTwiceWithOneSalt) {
  const Algorithm& algorithm = algorithm_named("falcon-512");
  const Key key = completed_key(algorithm, Bytes(algorithm.seed_size), {});
  Batcher batcher(cpu::fastest_path().absorber);
  const std::array tickets = {batcher.add(key, Message::whole(Bytes(10))),
                              batcher.add(key, Message::whole(Bytes(10000)))};
  std::set<std::string> salts;
  for (int run = 0; run < 2; ++run) {
    batcher.sign(oracle(), {});
    for (const Ticket ticket : tickets) salts.emplace(as_text(batcher.signature(ticket).subspan(1, falcon::salt_size)));
  }
  EXPECT_EQ(salts.size(), 4);
  EXPECT_THROW(batcher.sign(oracle(), {.deterministic = true}), Error);

  MessageHash hash(key, {});
  MessageHasher(oracle().absorber()).hash({&hash, 1}, {});
  batcher.add(key, Message::hashed(hash));
  batcher.sign(oracle(), {});
  EXPECT_THROW(batcher.sign(oracle(), {}), SaltsSpent);
}

TEST(EmulatedFalcon, TheRivalGivesTheSameBytes) {
  const Workload work = numbered_messages(algorithm_named("falcon-512"), 2);
  EmulatedStream stream;
  Bytes signatures(2 * work.algorithm.signature_size);
  falcon::gpu::sign_in_warps<falcon::Falcon512>(stream, work.batch(), work.randomness, signatures);
  EXPECT_EQ(signatures, work.sign(oracle()));
}

// The two forms of an expanded key, and each thread's target, are doubles that no search for the key's bytes would
// find. So this counts instead: nothing may be left but what is public.
TEST(EmulatedFalcon, LeavesOnlyPublicBuffersUnwiped) {
  for (const size_t keys : {1, 2}) {
    const Workload work = Workload::seeded(algorithm_named("falcon-512"), 2, keys, true);
    EmulatedStream stream;
    Bytes signatures(2 * work.algorithm.signature_size);
    falcon::gpu::operations<EmulatedStream>(512).sign(stream, work.batch(), work.randomness, signatures, {});
    const ByteView items(reinterpret_cast<const uint8_t*>(work.items.data()), 2 * sizeof(Item));
    const Bytes none_given_up(4);
    EXPECT_EQ(stream.left_behind(), joined(joined(items, work.messages), joined(signatures, none_given_up)));
  }
}

}  // namespace
}  // namespace pqsign::test
