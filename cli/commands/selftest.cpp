#include <fmt/core.h>

#include "cli/command_line.h"
#include "cli/console.h"
#include "cli/options.h"
#include "engine/jobs/device_survey.h"
#include "engine/jobs/outcome.h"

namespace pqsign {
namespace {

class SelftestCommand {
 public:
  void define(Command command) { tuning_.add_to(command); }

  int run() const {
    const auto show = [](const DeviceInfo& device, const Algorithm& algorithm) {
      print(fmt::format("{:<14}{:<11} ok\n", device.name, algorithm.name));
    };
    const bool passed = test_devices(Console().environment(), tuning_.devices, show);
    return static_cast<int>(passed ? Conclusion::Success : Conclusion::Trouble);
  }

 private:
  Tuning tuning_;
};

}  // namespace

void define_selftest(Command program) {
  program.add_command("selftest", "Run the known-answer tests", "pqsign selftest").is<SelftestCommand>();
}

}  // namespace pqsign
