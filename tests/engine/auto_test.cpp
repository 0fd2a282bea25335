// What `auto` does about items that take a core long, such as SLH-DSA's signatures.
#include <gtest/gtest.h>

#include <future>

#include "engine/device/cpu/cpu.h"
#include "engine/device/devices.h"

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
  devices.run(cpu, {}, 1, [](Backend& /*backend*/) { std::this_thread::sleep_for(30ms); });
  devices.progress(300);
  ASSERT_EQ(opening.wait_for(5min), std::future_status::ready);
  while (devices.list().size() < 2) std::this_thread::yield();

  // Even a chunk that was meant for the CPU.
  devices.run(cpu, {}, 7, [](Backend& /*backend*/) {});
  EXPECT_EQ(devices.usage()[0].items, 1U);
  EXPECT_EQ(devices.usage()[1].items, 7U);
}

}  // namespace
}  // namespace pqsign::test
