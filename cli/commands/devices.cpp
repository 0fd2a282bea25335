#include <fmt/core.h>

#include "cli/command_line.h"
#include "cli/console.h"
#include "engine/device/cpu/cpu.h"
#include "engine/jobs/device_survey.h"
#include "formats/lists/record.h"

namespace pqsign {
namespace {

class DevicesCommand {
 public:
  void define(Command command) { command.flag("--json", json_, "Print a JSON record for each device"); }

  int run() const {
    Console console;
    TextBuffer text;
    for (const DeviceInfo& device : present_devices(console)) {
      if (json_) {
        RecordWriter(text, Label()).text("name", device.name).text("model", device.model).end();
      } else {
        const bool usual = device.name == cpu::fastest_path().name;
        text += fmt::format("{:<14}{}{}\n", device.name, device.model,
                            usual ? fmt::format(" (the default; --threads {})", cpu::usable_cores()) : "");
      }
    }
    print(text.view());
    return EXIT_SUCCESS;
  }

 private:
  bool json_ = false;
};

}  // namespace

void define_devices(Command program) {
  program.add_command("devices", "List the devices here", "pqsign devices").is<DevicesCommand>();
}

}  // namespace pqsign
