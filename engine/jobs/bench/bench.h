// Times the back ends.
#pragma once

#include <array>
#include <functional>

#include "engine/device/benchmark.h"
#include "engine/device/devices.h"
#include "engine/io/environment.h"
#include "engine/io/paths.h"
#include "formats/reports/report.h"

namespace pqsign {

// In the order of Operation.
inline constexpr std::array<std::string_view, 5> operation_names = {"keygen", "sign", "verify", "encaps", "decaps"};

struct Bench {
  std::vector<const Algorithm*> algorithms;  // if empty, each post-quantum one that has the operation
  std::optional<Operation> operation;        // by default all, or for a chart the main one
  bool many_keys = false;
  bool self_check = true;
  double seconds = 1;
  OptionalPath chart;   // sweeps the batch sizes and the streams that `devices` does not fix, and draws them
  OptionalPath report;  // gets every measure
  bool force = false;
  DeviceOptions devices;
};

// Gives each measure to `measured` as it is made. Throws Error.
void run(const Environment& environment, const Bench& request, const std::function<void(const Measure&)>& measured);

}  // namespace pqsign
