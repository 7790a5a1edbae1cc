#include <algorithm>

#include <gmock/gmock.h>

#include "support/kernel_runner.hpp"

namespace plait::test {
namespace {

class PrintfTest : public DeviceTest {
 protected:
  std::string print(const std::string& arguments) {
    return KernelRunner(device(), "kernel void k(int one) { printf(" + arguments + "); }")
        .run("k", make_line(1), {1});
  }
};

TEST_P(PrintfTest, Scalars) {
  EXPECT_EQ(print(R"("plain 100%%\n")"), "plain 100%\n");
  EXPECT_EQ(print(R"("%d %5i|%-4u|%#x %o %c", -one, 42, 7, 255, 8, 'A')"),
            "-1    42|7   |0xff 10 A");
  EXPECT_EQ(print(R"("%u %hhd %hu %ld %lx", -one, 200, -1, LONG_MIN, ULONG_MAX)"),
            "4294967295 -56 65535 -9223372036854775808 ffffffffffffffff");
  EXPECT_EQ(print(R"("%f %+.2e %g %a %*.*f", 1.5f, 1234.5, INFINITY, 0.5, 6, one, 2.25f)"),
            "1.500000 +1.23e+03 inf 0x1p-1    2.2");
}

TEST_P(PrintfTest, Vectors) {
  EXPECT_EQ(
      print(R"("%2.1v4hlf %#v2hhx %v3ld", (float4)(one, 2, 3, 4), (uchar2)(250, 1), (long3)-one)"),
      "1.0,2.0,3.0,4.0 0xfa,0x1 -1,-1,-1");
}

TEST_P(PrintfTest, StringsChosenAtRunTime) {
  EXPECT_EQ(print(R"("%s|%5s|%.2s|%s|%s", "a%d", one ? "yes" : "no", "long", &"skip"[one], "")"),
            "a%d|  yes|lo|kip|");
}

TEST_P(PrintfTest, AWrongFormatIsHarmless) {
  EXPECT_EQ(print(R"("%s %n %d %", one)"), "(not a literal) %n %d %");
}

TEST_P(PrintfTest, AFullBufferDropsWholeCallsAndSaysSo) {
  std::vector<int> status(200000);
  const std::string text = KernelRunner(device(), R"(
    int say(int x) { return printf("%06d\n", x); }
    kernel void k(global int* status) { status[get_global_id(0)] = say(get_global_id(0)); })")
                               .run("k", make_line(status.size()), {status});
  const size_t printed = std::ranges::count(status, 0);
  EXPECT_GT(printed, 100000U);
  EXPECT_EQ(std::ranges::count(status, -1), status.size() - printed);
  EXPECT_LT(printed, status.size());
  ASSERT_EQ(text.size(), 7 * printed);
  for (size_t at = 0; at < text.size(); at += 7)
    ASSERT_EQ(status.at(std::stoi(text.substr(at, 6))), 0);
}

PLAIT_ON_EVERY_DEVICE(PrintfTest);

}  // namespace
}  // namespace plait::test
