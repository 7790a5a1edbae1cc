// NVIDIA's assembler, where it is installed, stands in for the GPUs that are not at hand.
#include <cstdlib>

#include <gtest/gtest.h>

#include "backend/cuda/helper_kernel.hpp"
#include "base/files.hpp"
#include "compiler/build.hpp"
#include "support/scratch_folder.hpp"

namespace plait::test {
namespace {

namespace nvptx = compiler::nvptx;

bool succeeds(const std::string& command) {
  return std::system(command.c_str()) == 0;  // NOLINT(bugprone-command-processor)
}

class Ptxas : public testing::TestWithParam<unsigned> {
 protected:
  void SetUp() override {
    if (!succeeds(fmt::format("ptxas --help 2>/dev/null | grep -q sm_{}", target.sm))) {
      GTEST_SKIP() << "There is no ptxas for this GPU.";
    }
  }

  bool assembles(const std::string& ptx) {
    write_file(folder / "k.ptx", text_bytes(ptx));
    return succeeds(
        fmt::format("cd '{}' && ptxas -arch sm_{} k.ptx", folder.path().string(), target.sm));
  }

  const nvptx::Target target{GetParam()};
  ScratchFolder folder;
};

TEST_P(Ptxas, TakesTheHelper) {
  EXPECT_TRUE(assembles(backend::cuda::helper_ptx(target)));
}

TEST_P(Ptxas, TakesAKernelAndItsRival) {
  const auto module = compiler::build_opencl({"k.cl", R"(
      kernel void k(global int* total, global half* x) {
        local float part[256];
        part[get_local_id(0)] = native_exp(vload_half(get_global_id(0), x));
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(total, part[255 - get_local_id(0)]);
      })"},
                                             "")
                          .module;
  const LaunchFacts facts{.small = true, .local_size = Size3{256, 1, 1}};
  const nvptx::Ptx variant = nvptx::generate_ptx(*module, 0, facts, target);
  EXPECT_TRUE(assembles(variant.text));
  const LaunchFacts of_rival = facts.for_threads(variant.rivals.at(0));
  EXPECT_TRUE(assembles(nvptx::generate_ptx(*module, 0, of_rival, target).text));
}

INSTANTIATE_TEST_SUITE_P(For, Ptxas, testing::Values(75, 80, 86, 89, 90, 100, 120),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace plait::test
