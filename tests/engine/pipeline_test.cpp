#include "engine/core/base/pipeline.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <latch>
#include <numeric>

#include "engine/device/cpu/cpu.h"

namespace pqsign::test {
namespace {

struct CountingJob {
  using Chunk = int;

  int total = 2000;
  std::string failing_stage;
  std::atomic<int> read_count = 0;
  int most_ahead = 0;
  std::vector<int> written;

  static unsigned workers() { return 6; }

  void maybe_fail(const std::string& stage, int chunk) const {
    if (stage == failing_stage && chunk == 700) throw std::runtime_error(stage);
  }

  bool read(int& chunk, const std::stop_token& /*stop*/) {
    chunk = read_count++;
    maybe_fail("read", chunk);
    return chunk < total;
  }

  auto make_worker() {
    return [this](int chunk) {
      if (chunk % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(2));  // so that others overtake it
      maybe_fail("work", chunk);
    };
  }

  void write(int chunk) {
    maybe_fail("write", chunk);
    most_ahead = std::max(most_ahead, read_count - chunk);
    written.push_back(chunk);
  }

  bool in_order() const {
    std::vector<int> expected(written.size());
    std::iota(expected.begin(), expected.end(), 0);
    return written == expected;
  }
};

TEST(Pipeline, KeepsOrderAndNeverRunsFarAheadOfItsSink) {
  CountingJob job;
  Pipeline(job).run();
  EXPECT_EQ(job.written.size(), 2000U);
  EXPECT_TRUE(job.in_order());
  EXPECT_LE(job.most_ahead, 8);
}

TEST(Pipeline, AFailureInAnyStageStopsItWithNothingWrittenPastThatChunk) {
  for (const char* stage : {"read", "work", "write"}) {
    CountingJob job{.failing_stage = stage};
    EXPECT_THROW(Pipeline(job).run(), std::runtime_error) << stage;
    EXPECT_TRUE(job.in_order() && job.written.size() <= 700) << stage;
  }
}

TEST(Pipeline, WithoutASinkEveryOtherChunkOvertakesOneThatIsHeldUp) {
  std::vector<int> visits(2000);
  std::latch others_done(std::ssize(visits) - 1);
  const auto visit = [&](std::span<int> run) {
    run.data() == visits.data() ? others_done.wait() : others_done.count_down();
    ++run.front();
  };
  for_each_run(std::span(visits), 1, 3, [&] { return visit; });
  EXPECT_EQ(visits, std::vector(visits.size(), 1));
}

TEST(Pipeline, WithoutASinkAFailureIsStillThrown) {
  for (const char* stage : {"read", "work"}) {
    CountingJob job{.failing_stage = stage};
    EXPECT_THROW((Pipeline<CountingJob, Sink::None>(job).run()), std::runtime_error) << stage;
    EXPECT_TRUE(job.written.empty()) << stage;
  }
}

TEST(Cores, TheTightestQuotaOfAnyAncestorCounts) {
  const std::string mount = testing::TempDir() + "/cgroups-" + std::to_string(getpid());
  std::filesystem::create_directories(mount + "/job/step");
  std::filesystem::create_directories(mount + "/cpu,cpuacct");
  std::ofstream(mount + "/job/cpu.max") << "250000 100000\n";
  std::ofstream(mount + "/job/step/cpu.max") << "max 100000\n";
  std::ofstream(mount + "/cpu,cpuacct/cpu.cfs_quota_us") << "50000\n";
  std::ofstream(mount + "/cpu,cpuacct/cpu.cfs_period_us") << "100000\n";
  EXPECT_EQ(cpu::quota_in_cores("0::/job/step\n", mount), 3U);
  EXPECT_EQ(cpu::quota_in_cores("0::/\n", mount), 0U);
  EXPECT_EQ(cpu::quota_in_cores("5:memory:/job\n4:cpu,cpuacct:/docker/abc\n", mount), 1U);
  std::filesystem::remove_all(mount);
}

}  // namespace
}  // namespace pqsign::test
