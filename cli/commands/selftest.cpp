#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "engine/jobs/devices/survey.h"
#include "engine/jobs/requests/common_options.h"
#include "engine/jobs/run/outcome.h"

namespace pqsign {
namespace {

class SelftestAction final : public Action {
 public:
  explicit SelftestAction(Options& options) { tuning_.describe(options); }

  int run() override {
    const auto show = [](const DeviceInfo& device, const Algorithm& algorithm) {
      print(fmt::format("{:<14}{:<11} ok\n", device.name, algorithm.name));
    };
    const bool passed = test_devices(Console().environment(), tuning_.devices, show);
    return static_cast<int>(passed ? ExitStatus::Success : ExitStatus::Trouble);
  }

 private:
  Tuning tuning_;
};

}  // namespace

constexpr Command selftest_command = {
    .name = "selftest",
    .description = "Run the known-answer tests",
    .examples = "pqsign selftest",
    .make = make_action<SelftestAction>,
};

}  // namespace pqsign
