// The back ends that run on this machine's cores.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "engine/core/hashes/sha2/kernels.h"
#include "engine/core/scheme/backend.h"
#include "engine/core/scheme/kernels.h"

namespace pqsign::cpu {

struct Path {
  std::string_view name;                     // as DeviceOptions::names spells it
  decltype(&KernelTable::portable) kernels;  // its column of a row's table
  const keccak::Absorber& absorber;
  const sha2::Kernels* sha2;  // null where there are no lanes
  bool supported;             // by this CPU and its operating system
};

// Every path in this build, the fastest first.
std::span<const Path> paths();
const Path& fastest_path();

// A batch that finds fewer than `threads` running is told that it may use the rest.
std::unique_ptr<Backend> open(const Path& path, unsigned threads = 1);

// The cores that this process may use: its affinity mask, cut down to its control group's quota.
unsigned usable_cores();

// The CPU quota in whole cores, rounded up, of a control group and its ancestors; 0 if there is none. `membership`
// is the text of /proc/self/cgroup, and `mount` is where the hierarchies are mounted.
unsigned quota_in_cores(const std::string& membership, const std::string& mount);

}  // namespace pqsign::cpu
