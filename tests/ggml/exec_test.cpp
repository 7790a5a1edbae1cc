#include <cstdio>

#include <gmock/gmock.h>

namespace plait::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string output_of(const std::string& command) {
  setenv("BIN", std::filesystem::canonical("/proc/self/exe").parent_path().c_str(), 1);
  const std::string line = R"(PATH="$BIN:$PATH"; )" + command + " 2>&1";
  FILE* pipe = popen(line.c_str(), "r");  // NOLINT(bugprone-command-processor)
  std::string text(1 << 16, '\0');
  text.resize(std::fread(text.data(), 1, text.size(), pipe));
  pclose(pipe);
  return text;
}

TEST(Exec, PutsTheWorkOfAnUnchangedProgramOnPlait) {
  EXPECT_THAT(output_of("ggml_user compute"), Not(HasSubstr("Plait")));
  const std::string output = output_of("plait exec -- ggml_user compute");
  EXPECT_THAT(output, HasSubstr("Plait0 55"));
  EXPECT_THAT(output, Not(HasSubstr("none of its work")));
}

TEST(Exec, HidesTheGpusOfOtherBackEnds) {
  // Where ggml has its Vulkan back end, this makes it list even a software driver.
  EXPECT_THAT(output_of("GGML_VK_VISIBLE_DEVICES=0 plait exec -- ggml_user compute"),
              HasSubstr("Plait0 55"));
}

TEST(Exec, WarnsIfGgmlRanNothingOnPlait) {
  EXPECT_THAT(output_of("plait exec -- ggml_user"), HasSubstr("none of its work ran on Plait"));
  EXPECT_EQ(output_of("plait exec -- true"), "");
}

}  // namespace
}  // namespace plait::test
