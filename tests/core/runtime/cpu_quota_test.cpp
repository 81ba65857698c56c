#include "falconet/core/runtime/cpu_quota.h"

#include "tests/support/common.h"

namespace falconet {
namespace {

TEST_CASE("the CPU quota is the lowest cpu.max of the cgroup and its ancestors, rounded up") {
  const testing::TemporaryDirectory directory;
  const Path membership = directory.write("cgroup", "0::/slice/job\n");
  const auto read_quota = [&] { return read_cpu_quota(membership, directory / "mount"); };
  CHECK_FALSE(read_quota());
  directory.write("mount/slice/job/cpu.max", "max 100000\n");
  CHECK_FALSE(read_quota());
  directory.write("mount/cpu.max", "800000 100000\n");
  CHECK(read_quota() == 8);
  directory.write("mount/slice/cpu.max", "125000 50000\n");
  CHECK(read_quota() == 3);
  directory.write("mount/slice/job/cpu.max", "10000 100000\n");
  CHECK(read_quota() == 1);
}

TEST_CASE("the CPU quota is read from a version 1 cgroup") {
  const testing::TemporaryDirectory directory;
  const Path membership =
      directory.write("cgroup", "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n");
  directory.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  directory.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  CHECK_FALSE(read_cpu_quota(membership, directory.path()));
  directory.write("cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  CHECK(read_cpu_quota(membership, directory.path()) == 2);
}

}  // namespace
}  // namespace falconet
