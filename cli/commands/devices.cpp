#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "engine/device/cpu/cpu.h"
#include "engine/jobs/devices/survey.h"

namespace pqsign {
namespace {

class DevicesAction final : public Action {
 public:
  explicit DevicesAction(Options& options) { options.flag("--json", json_, "Print a JSON record for each device"); }

  int run() override {
    Console console;
    TextBuffer text;
    for (const DeviceInfo& device : present_devices(console)) (json_ ? write_record : write_line)(text, device);
    print(text.view());
    return EXIT_SUCCESS;
  }

 private:
  static void write_record(TextBuffer& text, const DeviceInfo& device) {
    JsonWriter json(text);
    json.begin_object().name("name").text(device.name).name("model").text(device.model).end_object().end_line();
  }

  static void write_line(TextBuffer& text, const DeviceInfo& device) {
    const bool usual = device.name == cpu::fastest_path().name;
    text += fmt::format("{:<14}{}{}\n", device.name, device.model,
                        usual ? fmt::format(" (the default; --threads {})", cpu::usable_cores()) : "");
  }

  bool json_ = false;
};

}  // namespace

constexpr Command devices_command = {
    .name = "devices",
    .description = "List the devices here",
    .examples = "pqsign devices",
    .make = make_action<DevicesAction>,
};

}  // namespace pqsign
