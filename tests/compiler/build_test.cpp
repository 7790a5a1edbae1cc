// What builds, and what the log says of the rest.
#include <future>

#include "compiler/building.hpp"

namespace plait::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST(Build, ErrorsAndWarningsNameTheirFileAndLine) {
  EXPECT_THAT(build_errors("kernel void k() {\n  int x = y;\n}"),
              AllOf(HasSubstr("test.cl:2:11: error"), HasSubstr("'y'")));
  EXPECT_THAT(build("\n\n#warning careful\nkernel void k() {}").log,
              HasSubstr("test.cl:3:2: warning: careful"));
  EXPECT_EQ(build("kernel void k() {}").log, "");
}

TEST(Build, AnEmptySourceHasNoKernels) {
  EXPECT_TRUE(build("").module->kernels.empty());
}

TEST(Build, UndefinedNamesAreErrorsWhereAKernelNeedsThem) {
  const std::string helper = "int missing(int);\nint helper() { return missing(1); }\n";
  EXPECT_THAT(build_errors(helper + "kernel void k(global int* p) { *p = helper(); }"),
              HasSubstr("test.cl:2:23: error: call to the undefined function 'missing'"));
  EXPECT_EQ(build_errors(helper + "kernel void k() {}"), "");
  EXPECT_THAT(build_errors("extern constant int far; kernel void k(global int* p) { *p = far; }"),
              HasSubstr("undefined variable 'far'"));
  EXPECT_THAT(build_errors("float __attribute__((overloadable)) exp(float, float);"
                           "kernel void k(global float* p) { *p = exp(1.0f, 2.0f); }"),
              HasSubstr("'exp(float, float)'"));
}

TEST(Build, RecursionIsAnError) {
  EXPECT_THAT(
      build_errors("int b(int);\nint a(int x) { return b(x); }\nint b(int x) { return a(x); }\n"
                   "kernel void k(global int* p) { *p = a(1); }"),
      HasSubstr("test.cl:3:23: error: the call to 'a' is recursive"));
  EXPECT_THAT(build_errors("kernel void k() { k(); }"), HasSubstr("'k' is recursive"));
  EXPECT_EQ(build_errors("int a() { return 1; } kernel void k(global int* p) { *p = a() + a(); }"),
            "");
}

TEST(Build, WhatNoDeviceHasIsAnError) {
  for (const char* standard : {"-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0"}) {
    for (const char* source : {
             "kernel void k(read_only image2d_msaa_t image) {}",
             "kernel void k(read_only pipe int p) {}",
             "kernel void k(queue_t queue) {}",
             "kernel void k() { get_default_queue(); }",
             "kernel void k(global int* p) { *p = ^{ return 1; }(); }",
             "kernel void k(global float* p) { *p = __builtin_sinf(*p); }",
             "kernel void k(global int* p) { *p = *(int*)__builtin_alloca(*p); }",
         }) {
      EXPECT_THAT(build_errors(source, standard), HasSubstr("error")) << standard << ' ' << source;
    }
  }
}

TEST(Build, OnlyWhatWorksIsPredefined) {
  std::string checks =
      "#if defined(cl_khr_mipmap_image) || "
      "defined(__opencl_c_pipes) || defined(cl_khr_subgroups)\n#error extra\n#endif\n";
  for (const auto names : {compiler::opencl_c_extensions(), compiler::opencl_c_features()}) {
    for (const std::string_view name : names)
      checks += fmt::format("#if !{0}\n#error {0}\n#endif\n", name);
  }
  EXPECT_EQ(constant("__OPENCL_VERSION__ * __ENDIAN_LITTLE__", "-cl-std=CL3.0", checks), 300U);
}

TEST(Build, OldKernelsGetWarningsOnly) {
  const compiler::Built built = build(R"(
    void take(global float2* p) {}
    implicit() { return 1; }
    kernel void k(global float* p, ulong address) { take(p); p = address; })");
  EXPECT_THAT(built.log, AllOf(HasSubstr("warning: incompatible pointer types"),
                               HasSubstr("warning: incompatible integer to pointer")));
}

TEST(Build, SourceAsEditorsSaveIt) {
  const std::string prelude = "\xef\xbb\xbf// caf\xe9\r\n#define SUM 1 + \\\r\n 2\r\n/* \xff */";
  EXPECT_EQ(constant("SUM", "", prelude), 3U);
  EXPECT_EQ(build(std::string("kernel void k() {}\0", 19)).module->kernels.size(), 1U);
}

TEST(Build, JoinedFilesMayEachHaveAByteOrderMark) {
  EXPECT_EQ(constant("A + B", "", "\uFEFF#define A 1\n\uFEFF#define B 2"), 3U);
}

TEST(Build, Utf16IsNamed) {
  EXPECT_EQ(build_errors({"\xff\xfe;\0", 4}),
            "test.cl: error: the text is UTF-16; save it as UTF-8\n");
}

TEST(Build, NestingDoesNotDependOnTheCallersStack) {
  EXPECT_EQ(constant(std::string(10'000, '~') + "7"), 7U);
}

TEST(Build, ClangsCrashPragmaDoesNothing) {
  EXPECT_EQ(build_errors("#pragma clang __debug crash\nkernel void k() {}"), "");
}

TEST(Build, ThreadsBuildAtOnce) {
  std::vector<std::future<uint64_t>> results;
  for (int i = 1; i <= 8; ++i) {
    results.push_back(
        std::async(std::launch::async, [i] { return constant(std::to_string(70 + i)); }));
  }
  for (size_t i = 0; i < results.size(); ++i) EXPECT_EQ(results[i].get(), 71 + i);
}

}  // namespace
}  // namespace plait::test
