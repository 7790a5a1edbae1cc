#include "kernels/feature_test.hpp"

#include <sstream>

#include "compiler/build.hpp"
#include "compiler/nvptx/ptx.hpp"

namespace plait::test {

KernelRunner FeatureTest::build(const std::string& source, const std::string& options) const {
  const auto module = compiler::build_opencl(
                          {"test.cl", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + source},
                          "-cl-std=CL3.0 " + options)
                          .module;
  for (size_t kernel = 0; GetParam().name == "oracle" && kernel < module->kernels.size();
       ++kernel) {
    EXPECT_THAT(compiler::nvptx::generate_ptx(*module, kernel, {.small = true}, {}).text,
                testing::Not(testing::HasSubstr(".func")));
  }
  return {device(), module};
}

void FeatureTest::expect_checks(const std::string& body, const Grid& grid,
                                const std::string& prelude) const {
  KernelRunner runner =
      build("#define CHECK(...) if (!(__VA_ARGS__)) failures[__LINE__] = 1\n" + prelude +
            "\nkernel void k(global int* failures, int zero) {\n"
            "  const int i = get_global_linear_id() + zero; failures[0] = 1;\n#line 1\n" +
            body + "}");
  std::vector<int> failures(std::ranges::count(body, '\n') + 2);
  runner.run("k", grid, {failures, 0});
  EXPECT_EQ(failures[0], 1);
  std::istringstream lines(body);
  std::string line;
  for (size_t number = 1; std::getline(lines, line); ++number) {
    EXPECT_EQ(failures[number], 0) << line << " in groups of " << volume(grid.local_size);
  }
}

}  // namespace plait::test
