// The CPU quota of a container or service. Threads beyond it are throttled, and stall the others.
#pragma once

#include <optional>

#include "falconet/core/base/files.h"

namespace falconet {

/// The lowest quota of the process's cgroup and its ancestors, in cores, rounded up. Returns
/// nothing if there is no quota. `membership_file` names the cgroups, relative to
/// `mount_directory`.
std::optional<int> read_cpu_quota(const Path& membership_file = "/proc/self/cgroup",
                                  const Path& mount_directory = "/sys/fs/cgroup");

}  // namespace falconet
