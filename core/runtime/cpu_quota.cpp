#include "falconet/core/runtime/cpu_quota.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>

namespace falconet {
namespace {

/// quota / period of one cgroup. Infinite if it has no quota, which is written as "max" or -1.
double read_core_limit(const Path& cgroup) {
  double quota = 0;
  double period = 0;
  std::ifstream(cgroup / "cpu.max") >> quota >> period;  // Version 2.
  std::ifstream(cgroup / "cpu.cfs_quota_us") >> quota;   // Version 1.
  std::ifstream(cgroup / "cpu.cfs_period_us") >> period;
  return quota > 0 && period > 0 ? quota / period : INFINITY;
}

}  // namespace

std::optional<int> read_cpu_quota(const Path& membership_file, const Path& mount_directory) {
  double core_limit = INFINITY;
  std::ifstream file(membership_file);
  // Each line is ID:CONTROLLERS:PATH. Version 2 lists no controllers, and version 1 mounts each
  // list in a directory of that name.
  for (std::string id, controllers, path; std::getline(file, id, ':') &&
                                          std::getline(file, controllers, ':') &&
                                          std::getline(file, path);) {
    Path cgroup = mount_directory / controllers;
    core_limit = std::min(core_limit, read_core_limit(cgroup));
    for (const Path& component : Path(path).relative_path())
      core_limit = std::min(core_limit, read_core_limit(cgroup /= component));
  }
  if (core_limit >= std::numeric_limits<int>::max()) return std::nullopt;
  return static_cast<int>(std::ceil(core_limit));
}

}  // namespace falconet
