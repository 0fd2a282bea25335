#include <sched.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include "engine/device/cpu/cpu.h"

namespace pqsign::cpu {
namespace {

// Version 2 keeps "QUOTA PERIOD" or "max PERIOD" in one file. Version 1 has a file for each, and -1 for no quota.
unsigned quota_of_group(const std::filesystem::path& group) {
  long quota = 0;
  long period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? static_cast<unsigned>(divide_up(quota, period)) : 0;
}

}  // namespace

unsigned quota_in_cores(const std::string& membership, const std::string& mount) {
  unsigned lowest = 0;
  std::istringstream lines(membership);
  for (std::string id, controllers, group;
       std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, group);) {
    if (!controllers.empty() && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    for (auto path = std::filesystem::path(group).relative_path();; path = path.parent_path()) {
      const unsigned quota = quota_of_group(std::filesystem::path(mount) / controllers / path);
      if (quota != 0 && (lowest == 0 || quota < lowest)) lowest = quota;
      if (path.empty()) break;
    }
  }
  return lowest;
}

unsigned usable_cores() {
  cpu_set_t allowed;
  const unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                             ? static_cast<unsigned>(CPU_COUNT(&allowed))
                             : std::thread::hardware_concurrency();
  std::ostringstream membership;
  membership << std::ifstream("/proc/self/cgroup").rdbuf();
  const unsigned quota = quota_in_cores(membership.str(), "/sys/fs/cgroup");
  return std::max(1U, quota == 0 ? cores : std::min(cores, quota));
}

}  // namespace pqsign::cpu
