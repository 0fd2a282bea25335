#include "engine/jobs/devices/survey.h"

#include "engine/device/cpu/cpu.h"
#include "engine/device/gpu/cuda.h"
#include "engine/device/self_test.h"

namespace pqsign {

std::vector<DeviceInfo> present_devices(Listener& listener) {
  std::vector<DeviceInfo> present;
  for (const cpu::Path& path : cpu::paths()) {
    if (path.supported) present.push_back(cpu::open(path)->info());
  }
  const cuda::Survey survey = cuda::survey();
  for (const cuda::Gpu& gpu : survey.usable) present.push_back(gpu.info);
  if (!survey.obstacle.empty()) listener.info("cuda: " + survey.obstacle);
  return present;
}

bool test_devices(const Environment& environment, DeviceOptions options,
                  const std::function<void(const DeviceInfo&, const Algorithm&)>& passed) {
  if (options.names == "auto") {
    options.names.clear();
    for (const DeviceInfo& device : present_devices(environment.listener)) {
      options.names += (options.names.empty() ? "" : ",") + device.name;
    }
  }
  bool all_passed = true;
  const Devices devices(options, warnings_to(environment.listener));
  for (const Devices::Device* device : devices.list()) {
    const DeviceInfo info = device->backend->info();
    for (const Algorithm* algorithm : environment.algorithms) {
      if (!algorithm->post_quantum) continue;
      try {
        self_test(*device->backend, *algorithm);
        passed(info, *algorithm);
      } catch (const DeviceError& error) {
        environment.listener.job_failed(error);
        all_passed = false;
      }
    }
  }
  return all_passed;
}

}  // namespace pqsign
