// The commands devices and selftest.
#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/file.h"
#include "cli/log.h"
#include "engine/device/cpu/cpu.h"
#include "engine/device/gpu/cuda.h"
#include "engine/device/self_test.h"
#include "engine/schemes/table.h"
#include "formats/lists/record.h"

namespace pqsign {
namespace {

std::vector<DeviceInfo> present_devices() {
  std::vector<DeviceInfo> present;
  for (const cpu::Path& path : cpu::paths()) {
    if (path.supported) present.push_back(cpu::open(path)->info());
  }
  const cuda::Survey survey = cuda::survey();
  for (const cuda::Gpu& gpu : survey.usable) present.push_back(gpu.info);
  if (!survey.obstacle.empty()) log::info("cuda: " + survey.obstacle);
  return present;
}

}  // namespace

ExitStatus list_devices(bool json) {
  TextBuffer text;
  for (const DeviceInfo& device : present_devices()) {
    if (json) {
      RecordWriter(text, Label()).text("name", device.name).text("model", device.model).end();
    } else {
      const bool usual = device.name == cpu::fastest_path().name;
      text += fmt::format("{:<14}{}{}\n", device.name, device.model,
                          usual ? fmt::format(" (the default; --threads {})", cpu::usable_cores()) : "");
    }
  }
  print(text.view());
  return Success;
}

ExitStatus selftest(const DeviceOptions& options) {
  DeviceOptions all = options;
  if (options.names == "auto") {
    all.names.clear();
    for (const DeviceInfo& device : present_devices()) all.names += (all.names.empty() ? "" : ",") + device.name;
  }
  ExitStatus status = Success;
  for (const Devices devices(all, log::warning); const Devices::Device* device : devices.list()) {
    for (const Algorithm* row : builtin_algorithms()) {
      const Algorithm& algorithm = *row;
      if (!algorithm.post_quantum) continue;
      try {
        self_test(*device->backend, algorithm);
        print(fmt::format("{:<14}{:<12}ok\n", device->backend->info().name, algorithm.name));
      } catch (const DeviceError& error) {
        log::error(error);
        status = Trouble;
      }
    }
  }
  return status;
}

}  // namespace pqsign
