// Which devices this machine has, and whether they give the known answers.
#pragma once

#include <functional>

#include "engine/device/devices.h"
#include "engine/io/environment.h"

namespace pqsign {

// The listener hears why there is no GPU, if there is none.
std::vector<DeviceInfo> present_devices(Listener& listener);

// Tests every post-quantum algorithm on the devices that are named, or with `auto` on all that are present. It calls
// `passed` for each that does, and tells the listener of the others. True if all passed.
bool test_devices(const Environment& environment, DeviceOptions options,
                  const std::function<void(const DeviceInfo&, const Algorithm&)>& passed);

}  // namespace pqsign
