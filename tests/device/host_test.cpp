#include <fstream>

#include <gmock/gmock.h>

#include "backend/common/block_pool.hpp"
#include "backend/common/host_machine.hpp"
#include "support/scratch_folder.hpp"

namespace plait::test {
namespace {

using backend::CgroupLimits;

CgroupLimits limits_from(const std::map<std::string, std::string>& files) {
  const ScratchFolder root;
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  return CgroupLimits::read(root / "membership", root.path());
}

TEST(Cgroups, TheTightestLimitOfAnyParentCounts) {
  const CgroupLimits limits = limits_from({{"membership", "0::/outer/inner: one\n"},
                                           {"outer/cpu.max", "250000 100000\n"},
                                           {"outer/memory.max", "max\n"},
                                           {"outer/inner: one/cpu.max", "800000 100000\n"},
                                           {"outer/inner: one/memory.max", "4096\n"}});
  EXPECT_EQ(limits.cores, 3);
  EXPECT_EQ(limits.memory_bytes, 4096);
}

TEST(Cgroups, VersionOneIsReadAlsoWhereAContainerSeesOnlyItsOwnGroup) {
  const CgroupLimits limits = limits_from({{"membership", "4:memory:/a\n2:cpu,cpuacct:/docker/b\n"},
                                           {"cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                                           {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                           {"memory/a/memory.limit_in_bytes", "8192\n"}});
  EXPECT_EQ(limits.cores, 1);
  EXPECT_EQ(limits.memory_bytes, 8192);
}

TEST(Cgroups, NoQuotaIsNoLimit) {
  EXPECT_EQ(limits_from({}).cores, std::nullopt);
  EXPECT_EQ(limits_from({{"membership", "0::/\n1:cpu:/\n"},
                         {"cpu.max", "max 100000\n"},
                         {"cpu/cpu.cfs_quota_us", "-1\n"},
                         {"cpu/cpu.cfs_period_us", "100000\n"}})
                .cores,
            std::nullopt);
}

TEST(BlockPool, DropsTheOldestBlocksBeyondItsLimit) {
  backend::BlockPool<std::string> pool(2048);
  const auto make = [](uint64_t size) { return std::string(size, 'n'); };
  for (const char name : {'a', 'b', 'c'}) pool.give(std::string(1024, name));
  pool.give(std::string(4096, 'd'));
  std::string taken;
  for (const uint64_t size : {4096, 1000, 1024, 1024}) taken += pool.take(size, make).front();
  EXPECT_EQ(taken, "ncbn");
}

}  // namespace
}  // namespace plait::test
