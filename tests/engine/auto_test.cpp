// When `auto` starts a GPU, and what it then gives it.
#include <gtest/gtest.h>

#include <future>

#include "engine/device/cpu/cpu.h"
#include "engine/device/devices.h"
#include "tests/support/algorithms.h"

namespace pqsign::test {
namespace {

using namespace std::chrono_literals;

TEST(Auto, OneSlowItemStartsTheGpuWhichThenTakesEveryChunk) {
  std::promise<void> opened;
  const std::future<void> opening = opened.get_future();
  Devices devices({.threads = 1}, nullptr, [&](std::optional<int> /*index*/, unsigned /*streams*/) {
    opened.set_value();
    return cpu::open(cpu::fastest_path());
  });
  const Devices::Device& cpu = devices.choose();
  devices.run(cpu, std::array{&algorithm_named("ml-dsa-44")}, 1,
              [](Backend& /*backend*/) { std::this_thread::sleep_for(30ms); });
  devices.progress(300);
  ASSERT_EQ(opening.wait_for(5min), std::future_status::ready);
  while (devices.list().size() < 2) std::this_thread::yield();

  // Even a chunk that was meant for the CPU.
  devices.run(cpu, {}, 7, [](Backend& /*backend*/) {});
  EXPECT_EQ(devices.usage()[0].items, 1U);
  EXPECT_EQ(devices.usage()[1].items, 7U);
}

TEST(Auto, BatchesThatAreLargeForACoreAllGoToTheGpu) {
  for (const size_t batch_size : {0, 16384}) {
    Devices devices({.threads = 1, .streams = 1, .batch_size = batch_size}, nullptr,
                    [](std::optional<int> /*index*/, unsigned /*streams*/) { return cpu::open(cpu::fastest_path()); });
    devices.run(devices.choose(), std::array{&algorithm_named("ml-dsa-44")}, 100'000, [](Backend& /*backend*/) {});
    devices.progress(1e30);
    while (devices.list().size() < 2) std::this_thread::yield();

    // The GPU has a batch, and another that waits.
    const Devices::Device& gpu = devices.choose();
    devices.run(gpu, {}, 1, [&](Backend& /*backend*/) {
      devices.run(gpu, {}, 1, [&](Backend& /*backend*/) { EXPECT_EQ(devices.choose().gpu, batch_size != 0); });
    });
  }
}

// After one slow item of these algorithms, with very many to come.
bool starts_a_gpu(std::initializer_list<std::string_view> names) {
  std::vector<const Algorithm*> algorithms;
  for (const std::string_view name : names) algorithms.push_back(&algorithm_named(name));
  bool started = false;
  {
    Devices devices({.threads = 1}, nullptr, [&](std::optional<int> /*index*/, unsigned /*streams*/) {
      started = true;
      return cpu::open(cpu::fastest_path());
    });
    devices.run(devices.choose(), algorithms, 1, [](Backend& /*backend*/) { std::this_thread::sleep_for(30ms); });
    devices.progress(1e9);
  }
  return started;
}

TEST(Auto, StartsNoGpuForWorkThatStaysOnTheCores) {
  EXPECT_FALSE(starts_a_gpu({"ed25519"}));
  EXPECT_FALSE(starts_a_gpu({"ml-dsa-65-ed25519"}));
  EXPECT_TRUE(starts_a_gpu({"ed25519", "ml-dsa-65"}));
}

}  // namespace
}  // namespace pqsign::test
