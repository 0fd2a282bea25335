#include <fmt/core.h>

#include "cli/commands/commands.h"
#include "engine/device/cpu/cpu.h"
#include "engine/jobs/device_survey.h"
#include "formats/text/json_writer.h"

namespace pqsign {

void define_devices(Command program) {
  Command command = program.add_command("devices", "List the devices here", "pqsign devices");
  auto& json = command.keep<bool>();
  command.flag("--json", json, "Print a JSON record for each device");
  command.runs([&] {
    Console console;
    TextBuffer text;
    for (const DeviceInfo& device : present_devices(console)) {
      if (json) {
        JsonWriter(text)
            .begin_object()
            .name("name")
            .text(device.name)
            .name("model")
            .text(device.model)
            .end_object()
            .end_line();
      } else {
        const bool usual = device.name == cpu::fastest_path().name;
        text += fmt::format("{:<14}{}{}\n", device.name, device.model,
                            usual ? fmt::format(" (the default; --threads {})", cpu::usable_cores()) : "");
      }
    }
    print(text.view());
    return EXIT_SUCCESS;
  });
}

}  // namespace pqsign
