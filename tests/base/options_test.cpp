#include "base/options.hpp"

#include <cstdlib>

#include "support/errors.hpp"

namespace plait::test {
namespace {

Options parse_with(const char* name, const char* value) {
  setenv(name, value, 1);
  const std::unique_ptr<const char, decltype(&unsetenv)> restore(name, unsetenv);
  return Options::from_environment();
}

TEST(Options, ComeFromTheEnvironment) {
  EXPECT_EQ(parse_with("PLAIT_CPU_THREADS", "12").cpu_threads, 12U);
  EXPECT_FALSE(parse_with("PLAIT_CACHE", "0").cache);
}

TEST(Options, AnEmptyValueMeansTheDefault) {
  EXPECT_TRUE(parse_with("PLAIT_CACHE", "").cache);
}

TEST(Options, ABadValueIsNamed) {
  EXPECT_THAT([] { parse_with("PLAIT_CPU_THREADS", "4x"); },
              fails_with(ErrorKind::InvalidArgument, "PLAIT_CPU_THREADS is '4x'"));
  EXPECT_THAT([] { parse_with("PLAIT_CACHE", "yes"); },
              fails_with(ErrorKind::InvalidArgument, "must be 0 or 1"));
}

}  // namespace
}  // namespace plait::test
