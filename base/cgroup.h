// The limits of this process's own control group, and of those above it.
#pragma once
#include <cmath>
#include <filesystem>

namespace kg {

struct CgroupLimits {
  double bytes = HUGE_VAL;
  double cores = HUGE_VAL;  // Its share of processor time, which need not be whole.
};

// Versions 1 and 2. `membership` lists the groups that the process is in.
CgroupLimits cgroup_limits(const std::filesystem::path& membership = "/proc/self/cgroup",
                           const std::filesystem::path& mounts = "/sys/fs/cgroup");

}  // namespace kg
