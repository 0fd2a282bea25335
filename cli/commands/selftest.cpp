#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "engine/jobs/device_survey.h"

namespace pqsign {

void define_selftest(Command program) {
  Command command = program.add_command("selftest", "Run the known-answer tests", "pqsign selftest");
  auto& tuning = command.keep<Tuning>();
  tuning.add_to(command);
  command.runs([&] {
    const auto show = [](const DeviceInfo& device, const Algorithm& algorithm) {
      print(fmt::format("{:<14}{:<11} ok\n", device.name, algorithm.name));
    };
    const bool passed = test_devices(Console().environment(), tuning.devices, show);
    return static_cast<int>(passed ? Conclusion::Success : Conclusion::Trouble);
  });
}

}  // namespace pqsign
