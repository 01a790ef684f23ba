#include "base/cgroup.h"

#include <algorithm>
#include <fstream>

#include <kernelgate/text.h>

namespace kg {
namespace {

namespace fs = std::filesystem;

// "max" and -1 both mean that there is no limit, and a file of the other version is absent.
void tighten_by(const fs::path& group, CgroupLimits& limits) {
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    if (double bytes = 0; std::ifstream(group / file) >> bytes)
      limits.bytes = std::min(limits.bytes, bytes);
  }
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, quota / period);
}

}  // namespace

CgroupLimits cgroup_limits(const fs::path& membership, const fs::path& mounts) {
  CgroupLimits limits;
  std::ifstream lines(membership);
  // Each reads "NUMBER:CONTROLLERS:PATH", with no controllers in version 2.
  for (std::string line; std::getline(lines, line);) {
    const auto parts = split(line, ':');
    if (parts.size() < 3) continue;
    const fs::path own = line.substr(parts[0].size() + parts[1].size() + 2);
    // From the mount down, since a container may have its own group mounted there.
    fs::path group = mounts / parts[1];
    tighten_by(group, limits);
    for (const fs::path& name : own.relative_path()) {
      group /= name;
      tighten_by(group, limits);
    }
  }
  return limits;
}

}  // namespace kg
