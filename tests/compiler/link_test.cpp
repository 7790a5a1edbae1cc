#include "compiler/building.hpp"
#include "compiler/nvptx/ptx.hpp"

namespace plait::test {
namespace {

using testing::HasSubstr;
using ModulePointer = std::shared_ptr<const Module>;

ModulePointer compile(const std::string& text, std::string_view options = "") {
  return compiler::compile_opencl({"part.cl", text}, options).module;
}

ModulePointer link(const ModulePointer& a, const ModulePointer& b, std::string_view options = "") {
  return compiler::link(std::array{a.get(), b.get()}, options).module;
}

const std::string caller = "int answer(); kernel void k(global int* p) { *p = answer(); }";

TEST(Link, ObjectsAndLibrariesBecomeAnExecutable) {
  const std::string shared = "inline int twice(int x) { return 2 * x; }";
  const ModulePointer a =
      compile(shared +
              "extern constant int base; static int own() { return 1; }"
              "int more(); int answer() { return twice(base) + more() + own(); }");
  const ModulePointer b = compile(shared +
                                      "constant int base = 2000; static int own() { return 160; }"
                                      "int more() { return twice(own()); }",
                                  "-cl-std=CL3.0");
  const ModulePointer library = link(a, b, "-create-library -enable-link-options");
  const ModulePointer executable = link(compile(caller), library, "-cl-fast-relaxed-math");
  EXPECT_EQ(a->stage, ModuleStage::Object);
  EXPECT_EQ(library->stage, ModuleStage::Library);
  EXPECT_EQ(executable->stage, ModuleStage::Executable);
  EXPECT_THAT(compiler::nvptx::generate_ptx(*executable, 0, {}, {}).text, HasSubstr(", 4321;"));
}

TEST(Link, AKernelCallsOneFromAnotherObject) {
  const ModulePointer executable =
      link(compile("kernel void far(global int*); kernel void near(global int* p) { far(p); }"),
           compile("kernel void far(global int* p) { *p = 77; }"));
  ASSERT_EQ(executable->kernels.size(), 2U);
  for (const size_t kernel : {0, 1}) {
    EXPECT_THAT(compiler::nvptx::generate_ptx(*executable, kernel, {}, {}).text,
                HasSubstr(", 77;"));
  }
}

TEST(Link, MistakesAcrossObjectsAreErrors) {
  const auto linking = [](const std::string& other) {
    return [other] { link(compile(caller), compile(other)); };
  };
  EXPECT_THAT(linking(""), fails_with(ErrorKind::BuildFailed, "undefined function 'answer'"));
  EXPECT_THAT(linking(caller), fails_with(ErrorKind::BuildFailed, "multiply defined"));
  EXPECT_THAT(linking("float answer(int x) { return x; }"),
              fails_with(ErrorKind::BuildFailed, "does not match"));
}

TEST(Link, OptionsAreChecked) {
  const auto linking = [](const char* options) {
    return [=] { link(compile(""), compile(""), options); };
  };
  EXPECT_THAT(linking("-DX"), fails_with(ErrorKind::InvalidOptions, "'-DX' is not"));
  EXPECT_THAT(linking("-enable-link-options"),
              fails_with(ErrorKind::InvalidOptions, "-create-library"));
}

}  // namespace
}  // namespace plait::test
