#include "base/host.h"

#include <fmt/chrono.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/cgroup.h"

namespace kg {

static const CgroupLimits& own_limits() {
  static const CgroupLimits kLimits = cgroup_limits();
  return kLimits;
}

int usable_cores() {
  cpu_set_t cores;
  const int allowed = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return static_cast<int>(std::min<double>(allowed, std::ceil(own_limits().cores)));
}

double usable_memory() {
  rlimit addresses{};
  getrlimit(RLIMIT_AS, &addresses);
  const auto installed = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return 0.75 * std::min({installed, own_limits().bytes, static_cast<double>(addresses.rlim_cur)});
}

std::string utc_now() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(now.tv_sec), now.tv_nsec / 1'000'000);
}

std::filesystem::path this_program() { return std::filesystem::read_symlink("/proc/self/exe"); }

bool is_installed_software(const std::filesystem::path& folder) {
  return std::ranges::any_of(
      std::array{"conda-meta", "pyvenv.cfg", "lib/kernelgate/libkernelgate.so"},
      [&](const char* mark) {
        std::error_code unreadable;
        return std::filesystem::exists(folder / mark, unreadable);
      });
}

bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  const std::filesystem::path relative = path.lexically_normal().lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

std::vector<std::filesystem::path> built_in_suites() {
  std::vector<std::filesystem::path> suites;
  for (const char* name :
       {"kernelgate-cpu", "kernelgate-onednn", "kernelgate-cuda", kCudaPeersSuite}) {
    const auto path = this_program().parent_path() / name;
    if (std::filesystem::exists(path)) suites.push_back(path);
  }
  return suites;
}

}  // namespace kg
