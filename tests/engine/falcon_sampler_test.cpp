// SamplerZ alone. A skewed sampler still makes signatures that verify, and they give the key away.
#include <algorithm>
#include <cmath>

#include "engine/schemes/falcon/portable.h"
#include "tests/support/backends.h"
#include "tests/support/emulator.h"
#include "tests/support/falcon_probe.h"
#include "tests/support/falcon_textbook.h"
#include "tests/support/vectors.h"
#include "tests/support/workload.h"

namespace pqsign::test {
namespace {

class FalconSampler : public BackendTest {
 protected:
  using Samples = std::vector<falcon::Complex<double>>;

  static double sigma_min() {
    return falcon::with_parameters(algorithm().set, []<class P>(P) { return P::sigma_min; });
  }

  static Probe::Track track(double centre, double sigma, double least = sigma_min()) {
    return {centre, {1 / (2 * sigma * sigma), least / sigma}};
  }

  static Samples run(const std::vector<Probe::Track>& tracks, const std::vector<uint32_t>& script, uint32_t pairs) {
    const auto count = static_cast<uint32_t>(tracks.size());
    Samples samples(size_t{count} * pairs);
    const Probe probe{count,         static_cast<uint32_t>(script.size() / falcon::block_words / count),
                      pairs,         tracks.data(),
                      script.data(), samples.data()};
    EmulatedStream emulated;
    if (is("portable")) probe_lanes<falcon::OneLane>(probe);
    if (is("avx2")) probe_avx2(probe);
    if (is("avx512")) probe_avx512(probe);
    if (is("emulated")) probe_threads(emulated, probe);
    if (is("cuda")) probe_cuda(probe);
    return samples;
  }

  // Each case is sampled twice, as the two parts of a pair, from two copies of its trials.
  struct Scripted {
    static constexpr size_t blocks = 16;

    std::vector<Probe::Track> tracks;
    std::vector<uint32_t> script;
    std::vector<int> answers;

    // The specification's sampler tells how many bytes each trial takes, and what it gives.
    void add(double centre, double sigma, double least, ByteView bytes) {
      std::vector<Bytes> trials;
      const auto take = [&] {
        if (bytes.empty()) throw std::runtime_error("the script is too short");
        return trials.back().emplace_back(std::exchange(bytes, bytes.subspan(1))[0]);
      };
      const auto trial = [&] {
        for (trials.emplace_back(); trials.back().size() < 10;) take();
        return trials.back();
      };
      answers.push_back(textbook::sampler_z(centre, sigma, least, trial, take));
      tracks.push_back(track(centre, sigma, least));
      ASSERT_LE(2 * trials.size(), blocks * falcon::block_candidates);
      for (size_t i = 0; i < blocks * falcon::block_candidates; ++i) {
        for (const uint32_t word : textbook::candidate_words(trials[i % trials.size()])) script.push_back(word);
        if (i % falcon::block_candidates == 2) script.push_back(0);
      }
    }

    void expect_answers() {
      ASSERT_EQ(tracks.size() % 8, 0);
      const Samples samples = run(tracks, script, 1);
      for (size_t i = 0; i < samples.size(); ++i) {
        EXPECT_EQ(samples[i].im, answers[i]) << "case " << i;
        EXPECT_EQ(samples[i].re, answers[i]) << "case " << i;
      }
    }
  };

  // Pearson's statistic for the samples of one track against the exact distribution, over at most 17 classes. A true
  // sampler exceeds 60 less than once in a million times.
  static double misfit(Probe::Track given, double centre, double sigma) {
    constexpr size_t track_count = 128;
    const uint32_t pairs = slow() ? 256 : 1024;
    std::mt19937 random(algorithm().set);
    std::vector<uint32_t> script(track_count * (pairs * 3 / 2) * falcon::block_words);
    std::ranges::generate(script, std::ref(random));
    const int reach = static_cast<int>(3.5 * sigma);  // the outermost classes take the tails
    const auto class_of = [&](double z) { return std::clamp(static_cast<int>(z - std::round(centre)), -reach, reach); };
    std::map<int, double> counts;
    for (const auto& pair : run(std::vector(track_count, given), script, pairs)) {
      for (const double z : {pair.re, pair.im}) ++counts[class_of(z)];
    }
    std::map<int, double> weights;
    double total = 0;
    for (int step = -30; step <= 30; ++step) {
      const double z = std::round(centre) + step;
      const double weight = std::exp(-(z - centre) * (z - centre) / (2 * sigma * sigma));
      weights[class_of(z)] += weight;
      total += weight;
    }
    double statistic = 0;
    for (const auto& [which, weight] : weights) {
      const double expected = 2.0 * track_count * pairs * weight / total;
      statistic += (counts[which] - expected) * (counts[which] - expected) / expected;
    }
    return statistic;
  }
};

TEST_P(FalconSampler, GivesEveryKnownAnswer) {
  NEEDS_VECTORS();
  Scripted scripted;
  for (const Case& known : load_cases("falcon/samplerz.jsonl")) {
    if (&known.algorithm() != &algorithm()) continue;
    scripted.add(std::stod(known.at("center")), std::stod(known.at("sigma")), std::stod(known.at("sigma_min")),
                 known.bytes("rnd"));
    EXPECT_EQ(scripted.answers.back(), std::stoi(known.at("z"))) << known.at("id");
  }
  ASSERT_GE(scripted.tracks.size(), 512);
  scripted.expect_answers();
}

// Random trials never reach the table's small entries, nor the value just below an entry.
TEST_P(FalconSampler, StepsAtEachEntryOfTheTable) {
  Scripted scripted;
  for (int entry = 0; entry < 18; ++entry) {
    const auto limbs = falcon::rcdt(entry);
    __extension__ const auto value =
        static_cast<unsigned __int128>(limbs[2]) << 62 | uint64_t{limbs[1]} << 31 | limbs[0];
    for (int variant = 0; variant < 4; ++variant) {
      Bytes trial;
      for (int shift = 64; shift >= 0; shift -= 8)
        trial.push_back(static_cast<uint8_t>((value - variant / 2) >> shift));
      trial.push_back(variant % 2);
      trial.resize(18);  // a coin of zeros accepts
      scripted.add(0.25, 1.82, sigma_min(), trial);
      EXPECT_EQ(scripted.answers.back(), variant % 2 == 1 ? 1 + entry + variant / 2 : -entry - variant / 2);
    }
  }
  scripted.expect_answers();
}

TEST_P(FalconSampler, FollowsTheExactDistribution) {
  for (const auto& [centre, sigma] :
       {std::pair{0.0, sigma_min()}, {-7.0, 1.8205}, {0.5, 1.5}, {-91.9047, 1.7}, {1000.3, 1.35}, {12 - 1e-12, 1.6}}) {
    EXPECT_LT(misfit(track(centre, sigma), centre, sigma), 60) << centre << " " << sigma;
  }
}

TEST_P(FalconSampler, TheDistributionTestFailsOnASkewedSampler) {
  EXPECT_GT(misfit(track(0.36, 1.5), 0.3, 1.5), 60);
  EXPECT_GT(misfit(track(0.3, 1.55), 0.3, 1.5), 60);
}

INSTANTIATE_TEST_SUITE_P(Falcon, FalconSampler, BackendTest::everything("Falcon"), BackendTest::label);

TEST(FalconReals, AreWithinTheirStatedErrors) {
  std::mt19937 random(1);
  for (int i = 0; i < 100000; ++i) {
    const double x = std::exp2(std::uniform_real_distribution(-40.0, 40.0)(random));
    ASSERT_NEAR(falcon::reciprocal(x) * x, 1, 0x1p-51) << x;
    ASSERT_NEAR(falcon::square_root(x) / std::sqrt(x), 1, 0x1p-51) << x;
    const double t = std::log(2) * i / 99999;
    ASSERT_NEAR(falcon::exp_minus(t) / std::exp(-t), 1, 0x1p-49) << t;
  }
}

}  // namespace
}  // namespace pqsign::test
