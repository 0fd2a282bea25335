// Falcon's key generation, against plain arithmetic that shares nothing with it.
#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>
#include <numeric>

#include "engine/core/hashes/keccak/sponge.h"
#include "engine/device/cpu/cpu.h"
#include "engine/schemes/falcon/keygen/device.h"
#include "engine/schemes/falcon/keygen/host.h"
#include "tests/support/algorithms.h"
#include "tests/support/emulator.h"
#include "tests/support/workload.h"

namespace pqsign::falcon::keygen {
namespace {

using Coefficients = std::vector<int64_t>;
using PortableCore = Core<keccak::OneLane>;

Coefficients schoolbook_product(const Coefficients& a, const Coefficients& b) {
  const size_t n = a.size();
  Coefficients product(n);
  for (size_t i = 0; i < n; ++i) {
    for (size_t j = 0; j < n - i; ++j) product[i + j] += a[i] * b[j];
    for (size_t j = n - i; j < n; ++j) product[i + j - n] -= a[i] * b[j];
  }
  return product;
}

Coefficients centred_mod_q(Coefficients a) {
  for (int64_t& c : a) c = (c % q + q + q / 2) % q - q / 2;
  return a;
}

int64_t largest_magnitude(const Coefficients& a) { return std::max(std::ranges::max(a), -std::ranges::min(a)); }

// n values of `bits` bits, in two's complement.
Coefficients read_coefficients(ByteView bytes, int n, int bits) {
  Coefficients values(n);
  for (int at = 0; at < n * bits; ++at) {
    const int bit = bytes[at / 8] >> (7 - at % 8) & 1;
    values[at / bits] = at % bits == 0 ? -bit : 2 * values[at / bits] + bit;
  }
  return values;
}

double orthogonalised_norm(const Coefficients& f, const Coefficients& g) {
  const auto n = static_cast<int>(f.size());
  double total = 0;
  for (int k = 1; k < n; k += 2) {
    const std::complex<double> root = std::polar(1.0, std::numbers::pi * k / n);
    std::complex<double> f_value;
    std::complex<double> g_value;
    for (int i = n - 1; i >= 0; --i) {
      f_value = f_value * root + static_cast<double>(f[i]);
      g_value = g_value * root + static_cast<double>(g[i]);
    }
    total += 1 / (std::norm(f_value) + std::norm(g_value));
  }
  return total * q * q * 2 / n;
}

// q is 1 modulo 2n, so x^n + 1 has all its roots modulo q.
bool invertible_mod_q(const Coefficients& f) {
  for (int32_t x = 1; x < q; ++x) {
    if (power_mod_q(x, static_cast<int>(f.size())) != q - 1) continue;
    if (std::accumulate(f.rbegin(), f.rend(), int64_t{0}, [=](int64_t v, int64_t c) { return (v * x + c) % q; }) == 0) {
      return false;
    }
  }
  return true;
}

enum class Fitness { Fit, EvenSum, TooWide, TooLong, TooLongWhenOrthogonalised, NotInvertible };

template <class P>
Fitness fitness(const Coefficients& f, const Coefficients& g) {
  int64_t norm = 0;
  for (const Coefficients& p : {f, g}) {
    if (largest_magnitude(p) > (P::n == 512 ? 31 : 15)) return Fitness::TooWide;
    if (std::reduce(p.begin(), p.end()) % 2 == 0) return Fitness::EvenSum;
    norm += std::inner_product(p.begin(), p.end(), p.begin(), int64_t{0});
  }
  if (norm > 16822) return Fitness::TooLong;
  if (orthogonalised_norm(f, g) >= 1.17 * 1.17 * q) return Fitness::TooLongWhenOrthogonalised;
  return invertible_mod_q(f) ? Fitness::Fit : Fitness::NotInvertible;
}

template <class P>
long double gaussian_probability(int z) {
  const long double variance = 1.17L * 1.17L * q / (2 * P::n);
  return std::exp(-z * z / (2 * variance)) / std::sqrt(2 * std::numbers::pi_v<long double> * variance);
}

// Pearson's statistic, in deviations from its mean. Magnitudes from `limit` on share a bin for each sign.
template <class P>
double misfit_to_gaussian(const Coefficients& values, int limit) {
  std::map<int64_t, double> expected;
  std::map<int64_t, double> seen;
  for (int z = -64; z <= 64; ++z) expected[std::clamp(z, -limit, limit)] += gaussian_probability<P>(z) * values.size();
  for (const int64_t z : values) ++seen[std::clamp<int64_t>(z, -limit, limit)];
  double statistic = 0;
  for (const auto& [z, count] : expected) statistic += (seen[z] - count) * (seen[z] - count) / count;
  return (statistic - 2 * limit) / std::sqrt(4 * limit);
}

template <class P>
struct KeyPairs {
  explicit KeyPairs(size_t count) : public_keys(count * P::public_key_size), private_keys(count * P::private_key_size) {
    std::mt19937 random(P::n);
    seeds = test::random_bytes(random, count * seed_size);
  }

  static KeyPairs from_host(size_t count) {
    KeyPairs pairs(count);
    EXPECT_TRUE((generate<keccak::OneLane, P>(pairs.seeds, pairs.public_keys, pairs.private_keys)));
    return pairs;
  }

  Bytes seeds;
  Bytes public_keys;
  Bytes private_keys;
};

template <class P>
class FalconKeygen : public testing::Test {
 protected:
  void sample(uint32_t attempt) { Sampler<PortableCore, P>::draw(near_.scratch, seed_.data(), attempt, candidate()); }
  bool draw(uint32_t attempt) { return Generator<PortableCore, P>(near_, far_).draw(seed_.data(), attempt); }
  bool solve() { return Solver<PortableCore, P>(near_, far_).solve(); }

  ByteView seed() const { return seed_; }
  Candidate<P>& candidate() { return far_.candidate; }
  Coefficients f() const { return {far_.candidate.f, far_.candidate.f + P::n}; }
  Coefficients g() const { return {far_.candidate.g, far_.candidate.g + P::n}; }
  Spectrum<P>& spectrum_of_f() { return near_.f; }

 private:
  Bytes seed_ = KeyPairs<P>(1).seeds;
  NearMemory<P> near_{};
  FarMemory<P> far_{};
};

using FalconDegrees = testing::Types<Falcon512, Falcon1024>;
TYPED_TEST_SUITE(FalconKeygen, FalconDegrees, );

TYPED_TEST(FalconKeygen, KeysMeetEveryCondition) {
  using P = TypeParam;
  constexpr size_t count = 24;
  const auto pairs = KeyPairs<P>::from_host(count);
  for (size_t key = 0; key < count; ++key) {
    SCOPED_TRACE(key);
    const ByteView public_key = element<const uint8_t>(pairs.public_keys, key, P::public_key_size);
    const ByteView private_key = element<const uint8_t>(pairs.private_keys, key, P::private_key_size);
    EXPECT_EQ(public_key[0], P::log_n);
    EXPECT_EQ(private_key[0], 0x50 + P::log_n);
    const Coefficients f = read_coefficients(private_key.subspan(P::f_offset), P::n, P::fg_bits);
    const Coefficients g = read_coefficients(private_key.subspan(P::g_offset), P::n, P::fg_bits);
    const Coefficients big_f = read_coefficients(private_key.subspan(P::big_f_offset), P::n, 8);
    Coefficients h = read_coefficients(public_key.subspan(1), P::n, 14);
    for (int64_t& c : h) c &= 0x3fff;

    EXPECT_EQ(fitness<P>(f, g), Fitness::Fit);
    EXPECT_LT(largest_magnitude(h), q);
    EXPECT_EQ(centred_mod_q(schoolbook_product(h, f)), g);
    const Coefficients big_g = centred_mod_q(schoolbook_product(h, big_f));
    EXPECT_LE(std::max(largest_magnitude(big_f), largest_magnitude(big_g)), 127);
    Coefficients expected = schoolbook_product(g, big_f);
    expected[0] += q;
    EXPECT_EQ(schoolbook_product(f, big_g), expected);
  }
}

TYPED_TEST(FalconKeygen, AKeyDependsOnItsOwnSeedAlone) {
  using P = TypeParam;
  const auto pairs = KeyPairs<P>::from_host(3);
  Bytes alone(P::public_key_size);
  ASSERT_TRUE((generate<keccak::OneLane, P>(ByteView(pairs.seeds).last(seed_size), alone, {})));
  EXPECT_TRUE(std::ranges::equal(alone, ByteView(pairs.public_keys).last(P::public_key_size)));
  EXPECT_FALSE(std::ranges::equal(alone, ByteView(pairs.public_keys).first(P::public_key_size)));
}

TYPED_TEST(FalconKeygen, TheTableHoldsTheGaussiansTails) {
  constexpr auto tails = gaussian_tails<TypeParam>();
  long double tail = 0;
  for (int k = 64; k >= 0; --k) {
    if (k < std::ssize(tails)) {
      EXPECT_LT(std::abs(tails[k] * 0x1p-63L - tail), 0x1p-57L) << k;
    }
    tail += 2 * gaussian_probability<TypeParam>(k);
  }
}

TYPED_TEST(FalconKeygen, CandidatesComeFromShake256) {
  constexpr int sponges = TypeParam::n / 16;
  constexpr auto tails = gaussian_tails<TypeParam>();
  for (const uint32_t attempt : {0, 1, 2, 3, 70000}) {
    this->sample(attempt);
    for (int half = 0; half < 2; ++half) {
      Coefficients expected(17 * sponges);
      for (int sponge = 0; sponge < sponges; ++sponge) {
        const std::array<uint32_t, 2> numbers = {attempt, static_cast<uint32_t>(half * sponges + sponge)};
        keccak::Sponge shake = keccak::shake256();
        shake.absorb(this->seed()).absorb(std::bit_cast<std::array<uint8_t, 8>>(numbers));
        for (int w = 0; w < 17; ++w) {
          const auto word = std::bit_cast<int64_t>(shake.squeeze<8>());
          const auto magnitude = std::ranges::count_if(tails, [=](int64_t tail) { return (word & INT64_MAX) < tail; });
          expected[w * sponges + sponge] = word < 0 ? -magnitude : magnitude;
        }
      }
      const auto last = expected.begin() + TypeParam::n - 1;
      while (std::reduce(expected.begin(), last + 1) % 2 == 0) expected.erase(last);
      expected.resize(TypeParam::n);
      EXPECT_EQ(half == 0 ? this->f() : this->g(), expected);
    }
  }
}

TYPED_TEST(FalconKeygen, CoefficientsFollowTheGaussian) {
  Coefficients all;
  Coefficients last;
  for (uint32_t attempt = 0; attempt < 1000; ++attempt) {
    this->sample(attempt);
    for (const Coefficients& p : {this->f(), this->g()}) {
      all.insert(all.end(), p.begin(), p.end());
      last.push_back(p.back());
    }
  }
  constexpr int limit = TypeParam::n == 512 ? 16 : 12;
  EXPECT_LT(misfit_to_gaussian<TypeParam>(all, limit), 4);
  EXPECT_LT(misfit_to_gaussian<TypeParam>(last, limit / 2), 4);
  for (size_t i = 0; i < all.size(); i += 50) all[i] /= 2;
  EXPECT_GT(misfit_to_gaussian<TypeParam>(all, limit), 4) << "the test must notice a slight skew";
}

TYPED_TEST(FalconKeygen, ExactlyTheFitCandidatesAreKept) {
  std::map<Fitness, int> seen;
  // The rarest verdict comes about once in 250 attempts.
  for (uint32_t attempt = 0; attempt < (seen.contains(Fitness::NotInvertible) ? 300 : 4000); ++attempt) {
    const bool kept = this->draw(attempt);
    const Fitness expected = fitness<TypeParam>(this->f(), this->g());
    EXPECT_EQ(kept, expected == Fitness::Fit) << attempt;
    ++seen[expected];
  }
  EXPECT_EQ(seen[Fitness::EvenSum], 0);
  for (const Fitness kind :
       {Fitness::Fit, Fitness::TooLong, Fitness::TooLongWhenOrthogonalised, Fitness::NotInvertible}) {
    EXPECT_GT(seen[kind], 0) << static_cast<int>(kind);
  }
}

// About 0.6% of candidates have no solution, and 0.2% have none within +-127.
TYPED_TEST(FalconKeygen, TheSolverSeldomGivesUp) {
  int tried = 0;
  int solved = 0;
  for (uint32_t attempt = 0; tried < (std::getenv("PQSIGN_SANITIZED") != nullptr ? 10 : 150); ++attempt) {
    if (!this->draw(attempt)) continue;
    ++tried;
    solved += this->solve() ? 1 : 0;
  }
  EXPECT_GE(solved, tried - 5);
}

TYPED_TEST(FalconKeygen, TheSolverGivesUpOnACommonFactor) {
  this->sample(0);
  std::ranges::copy(this->candidate().f, this->candidate().g);
  EXPECT_FALSE(this->solve());
}

// This fault leaves F and G short, so that only the exact check can see it.
TYPED_TEST(FalconKeygen, TheSolverChecksItsResult) {
  uint32_t attempt = 0;
  while (!this->draw(attempt) || !this->solve()) ++attempt;
  ASSERT_TRUE(this->draw(attempt));
  this->spectrum_of_f().re[7] += 1;
  EXPECT_FALSE(this->solve());
}

// Rounding upwards spoils every solution, as a faulty core might. These kernels leave the caller's rounding mode on.
TEST(FaultyFalconKeygen, EndsInAnErrorAndNotInALoop) {
  const cpu::Kernels unguarded{.generate = [](const KeyBatch& batch) {
    return generate<keccak::OneLane, Falcon512>(batch.seeds, batch.public_keys, batch.private_keys);
  }};
  Algorithm algorithm = test::algorithm_named("falcon-512");
  algorithm.kernels = {.portable = &unguarded};
  KeyPairs<Falcon512> pairs(1);
  const auto backend = cpu::open(cpu::fastest_path());
  const KeyBatch batch{algorithm, pairs.seeds, pairs.public_keys, pairs.private_keys};
  std::fesetround(FE_UPWARD);
  EXPECT_THROW(backend->generate(batch), DeviceError);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(pairs.private_keys, Bytes(Falcon512::private_key_size));
}

template <class P>
class EmulatedFalconKeygen : public testing::Test {};
TYPED_TEST_SUITE(EmulatedFalconKeygen, FalconDegrees, );

TYPED_TEST(EmulatedFalconKeygen, AgreesWithTheHostAndLeavesNoSecret) {
  using P = TypeParam;
  const auto expected = KeyPairs<P>::from_host(2);
  KeyPairs<P> pairs(2);
  test::EmulatedStream stream;
  device::generate<P>(stream, pairs.seeds, pairs.public_keys, pairs.private_keys);
  EXPECT_EQ(test::first_difference(pairs.public_keys, expected.public_keys, P::public_key_size), -1);
  EXPECT_EQ(test::first_difference(pairs.private_keys, expected.private_keys, P::private_key_size), -1);
  const Bytes queue = {4, 0, 0, 0, 0, 0, 0, 0};  // two keys were taken, two blocks found none left, and none gave up
  EXPECT_TRUE(stream.left_behind() == joined(queue, expected.public_keys));
}

TEST(EmulatedFalconCandidates, RunningOutIsAnError) {
  KeyPairs<Falcon512> pairs(3);
  test::EmulatedStream stream;
  EXPECT_THROW(device::generate<Falcon512>(stream, pairs.seeds, pairs.public_keys, pairs.private_keys, 1), DeviceError);
}

TEST(EmulatedFalconPublicKeys, NeedNoRoomForPrivateOnes) {
  KeyPairs<Falcon512> pairs(1);
  test::EmulatedStream stream;
  device::generate<Falcon512>(stream, pairs.seeds, pairs.public_keys, {});
  EXPECT_EQ(pairs.public_keys, KeyPairs<Falcon512>::from_host(1).public_keys);
}

}  // namespace
}  // namespace pqsign::falcon::keygen
