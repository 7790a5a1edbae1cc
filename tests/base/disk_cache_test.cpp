#include "base/disk_cache.hpp"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/files.hpp"
#include "support/scratch_folder.hpp"

namespace plait::test {
namespace {

namespace fs = std::filesystem;

class DiskCacheTest : public testing::Test {
 protected:
  std::vector<fs::path> entries() const {
    std::vector<fs::path> paths;
    for (const auto& entry : fs::recursive_directory_iterator(folder.path())) {
      if (entry.is_regular_file()) paths.push_back(entry.path());
    }
    return paths;
  }

  ScratchFolder folder;
  DiskCache cache{folder / "cache"};
  Digest key = Digest().with("key");
  Bytes contents = Bytes(1000, std::byte{7});
};

TEST_F(DiskCacheTest, FindsWhatAnotherInstanceStored) {
  EXPECT_FALSE(cache.find(key));
  cache.store(key, contents);
  EXPECT_EQ(DiskCache(folder / "cache").find(key), contents);
  EXPECT_FALSE(cache.find(key.with(1)));
}

TEST_F(DiskCacheTest, DamageIsAMissAndHeals) {
  cache.store(key, contents);
  const fs::path path = entries().at(0);
  const Bytes whole = read_file(path);
  Bytes flipped = whole;
  flipped[500] ^= std::byte{1};
  for (const Bytes& damaged : {flipped, Bytes(whole.begin(), whole.end() - 1), Bytes(3), Bytes()}) {
    replace_file(path, damaged);
    EXPECT_FALSE(cache.find(key));
    EXPECT_EQ(cache.find_or_make(key, [&] { return contents; }), contents);
    EXPECT_EQ(cache.find(key), contents);
  }
}

TEST_F(DiskCacheTest, ProcessesThatRaceSeeOnlyWholeEntries) {
  cache.store(key, contents);
  for (int writer = 1; writer <= 4; ++writer) {
    if (fork() != 0) continue;
    for (int round = 0; round < 100; ++round) {
      cache.store(key, Bytes(50000, static_cast<std::byte>(writer)));
      if (!cache.find(key)) _exit(1);
    }
    _exit(0);
  }
  for (int status = 0; wait(&status) > 0;) EXPECT_EQ(status, 0);
  EXPECT_EQ(entries().size(), 1U);
}

TEST_F(DiskCacheTest, KeepsToItsLimit) {
  const DiskCache small(folder / "cache", 40000);
  for (int index = 0; index < 200; ++index) small.store(key.with(index), contents);
  EXPECT_LE(entries().size(), 40U);
  EXPECT_GE(entries().size(), 16U);
}

TEST_F(DiskCacheTest, IsNotTrustedIfOthersCanWriteToIt) {
  cache.store(key, contents);
  fs::permissions(folder / "cache", fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(DiskCache(folder / "cache").find(key));
}

TEST_F(DiskCacheTest, AnUnusableFolderOnlyMisses) {
  replace_file(folder / "file", contents);
  const DiskCache blocked(folder / "file/cache");
  blocked.store(key, contents);
  EXPECT_FALSE(blocked.find(key));
}

}  // namespace
}  // namespace plait::test
