#include "base/cgroup.h"

#include <gmock/gmock.h>

#include "base/scratch_folder.h"

namespace kg {
namespace {

using testing::FieldsAre;

TEST(Cgroup, TakesTheTightestLimitAboveTheProcess) {
  const ScratchFolder folder;
  folder.write("jobs/memory.max", "8000\n");
  folder.write("jobs/cpu.max", "max 100000\n");
  folder.write("jobs/a:1/memory.max", "max\n");
  folder.write("jobs/a:1/cpu.max", "150000 100000\n");
  folder.write("jobs/b/memory.max", "1000\n");
  EXPECT_THAT(cgroup_limits(folder.write("self", "0::/jobs/a:1\n"), folder.path()),
              FieldsAre(8000, 1.5));
  EXPECT_THAT(cgroup_limits(folder.write("self", "0::/\n"), folder.path()),
              FieldsAre(HUGE_VAL, HUGE_VAL));
}

TEST(Cgroup, ReadsVersionOne) {
  const ScratchFolder folder;
  folder.write("memory/job/memory.limit_in_bytes", "4000\n");
  folder.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  folder.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  folder.write("cpu,cpuacct/job/cpu.cfs_quota_us", "200000\n");
  folder.write("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  EXPECT_THAT(cgroup_limits(folder.write("self", "4:memory:/job\n2:cpu,cpuacct:/job\n0::/\n"),
                            folder.path()),
              FieldsAre(4000, 2));
}

}  // namespace
}  // namespace kg
