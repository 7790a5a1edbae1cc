#include <cstdlib>

#include <gmock/gmock.h>

#include "support/scratch_folder.hpp"

int main(int argc, char** argv) try {
  // Tests start with an empty cache and leave the user's alone.
  const plait::test::ScratchFolder cache;
  setenv("XDG_CACHE_HOME", cache.path().c_str(), 1);
  setenv("PLAIT_VERIFY_IR", "1", 1);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
