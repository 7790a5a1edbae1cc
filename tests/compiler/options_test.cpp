#include "compiler/building.hpp"

namespace plait::test {
namespace {

using testing::HasSubstr;

TEST(Options, Definitions) {
  EXPECT_EQ(constant("A + B + C", "-DA -D B=20\t\n-DC=300"), 321U);
  EXPECT_EQ(constant("A * B * C", R"x(-D "A=(1 + 1)" -D 'B=(1 + 2)' -DC=(2\ +\ 3))x"), 30U);
  EXPECT_EQ(constant("sizeof(TEXT)", R"(-DTEXT=\"abc\")"), 4U);
  EXPECT_EQ(constant("sizeof(TEXT)", R"('-DTEXT="a b\n"')"), 5U);
  EXPECT_EQ(constant("F(4) EMPTY", "-DF(x)=x*x -DEMPTY="), 16U);
  EXPECT_EQ(constant("A", "-DA=1 -UA", "enum { A = 2 };"), 2U);
}

TEST(Options, AnApostropheWithinAWordIsText) {
  EXPECT_EQ(constant("A + B", R"(-DA='a' -D B='\n' -I /o'brien)", "enum { a = 1 };"), 107U);
}

TEST(Options, LanguageVersions) {
  EXPECT_EQ(constant("__OPENCL_C_VERSION__"), 120U);
  EXPECT_EQ(constant("__OPENCL_C_VERSION__", "-cl-std=CL1.0"), 100U);
  EXPECT_EQ(constant("__OPENCL_C_VERSION__", "-cl-std=CL1.1"), 110U);
  EXPECT_EQ(constant("__OPENCL_C_VERSION__", "-cl-std=CL2.0"), 200U);
  EXPECT_EQ(constant("__OPENCL_C_VERSION__", "-cl-std=CL3.0"), 300U);
}

TEST(Options, EveryFlagOfTheSpecificationAndOfNvidiaIsAccepted) {
  for (const char* option : {"-cl-single-precision-constant",
                             "-cl-denorms-are-zero",
                             "-cl-fp32-correctly-rounded-divide-sqrt",
                             "-cl-opt-disable",
                             "-cl-strict-aliasing",
                             "-cl-uniform-work-group-size",
                             "-cl-no-subgroup-ifp",
                             "-cl-mad-enable",
                             "-cl-no-signed-zeros",
                             "-cl-unsafe-math-optimizations",
                             "-cl-finite-math-only",
                             "-cl-fast-relaxed-math",
                             "-w",
                             "-Werror",
                             "-cl-kernel-arg-info",
                             "-g",
                             "-cl-nv-verbose",
                             "-cl-nv-maxrregcount=64",
                             "-cl-nv-maxrregcount 64",
                             "-cl-nv-opt-level=3",
                             "-cl-nv-arch sm_90"}) {
    EXPECT_EQ(build("kernel void k() {}", option).module->options, option);
  }
}

TEST(Options, FlagsReachTheSource) {
  EXPECT_EQ(constant("sizeof(1.0)"), 8U);
  EXPECT_EQ(constant("sizeof(1.0)", "-cl-single-precision-constant"), 4U);
  EXPECT_EQ(constant("__FAST_RELAXED_MATH__", "-cl-fast-relaxed-math"), 1U);
  EXPECT_EQ(build("#warning careful", "-w").log, "");
  EXPECT_THAT(build_errors("#warning careful", "-Werror"), HasSubstr("error: careful"));
}

TEST(Options, MistakesAreNamed) {
  for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
           {"-cl-go-fast", "'-cl-go-fast' is not"},
           {"-DA stray", "'stray' is not"},
           {"-load plugin.so", "'-load' is not"},
           {"-create-library", "'-create-library' is not"},
           {"-D", "'-D' needs a value"},
           {"-I \"open", "never close"},
           {"-cl-std=CL4.0", "'CL4.0' is not one of"},
           {"-cl-nv-maxrregcount=many", "not 'many'"}}) {
    const std::string& text = options;
    EXPECT_THAT([&] { build("", text); }, fails_with(ErrorKind::InvalidOptions, message));
  }
}

}  // namespace
}  // namespace plait::test
