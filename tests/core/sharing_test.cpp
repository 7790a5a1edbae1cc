// Where kernels find memory that the program names by pointers.
#include "core/core_test.hpp"

namespace plait::test {
namespace {

using core::Sharing;
using testing::Each;

class SharingTest : public CoreTest {
 protected:
  BufferPtr shared(Sharing sharing) {
    auto buffer = std::make_shared<Buffer>(bytes, core::StorageOptions{.sharing = sharing});
    std::fill_n(host(buffer), count, 1);
    return buffer;
  }
  int* host(const BufferPtr& buffer) {
    return reinterpret_cast<int*>(buffer->storage().host_address(gpu));
  }
  core::Kernel kernel_of(const std::string& source) {
    const auto module = compiler::build_opencl({"k.cl", source}, "").module;
    return core::Kernel({core::Program(gpu, module, core::VariantMode::Always).find_kernel("k")});
  }
};

TEST_F(SharingTest, CoarseMemoryGoesToTheDeviceForAKernelThatCannotTell) {
  const BufferPtr buffer = shared(Sharing::Coarse);
  append(*on_gpu, buffer, 2);
  append(*on_gpu, buffer, 3)->wait();
  EXPECT_EQ(gpu.bytes_uploaded, bytes);
  EXPECT_EQ(*host(buffer), 1);

  core::Kernel follow =
      kernel_of("kernel void k(ulong address) { ((global int*)address)[get_global_id(0)] *= 2; }");
  follow.set_value(0, object_bytes(host(buffer)));
  follow.set_reach(0, [&](const Device&, auto& buffers) { buffers.push_back(buffer); });
  on_gpu->launch(follow, line, {.blocking = true});
  EXPECT_EQ(*host(buffer), 246);
  EXPECT_THAT(read(*on_gpu, buffer), Each(246));
}

TEST_F(SharingTest, FineMemoryIsNeverCopied) {
  const BufferPtr buffer = shared(Sharing::Fine);
  append(*on_gpu, buffer, 2)->wait();
  append(*on_cpu, buffer, 3)->wait();
  EXPECT_EQ(*host(buffer), 123);
  EXPECT_EQ(gpu.bytes_allocated, 0);
}

TEST_F(SharingTest, NothingIsAssumedOfAPointerIntoUnknownMemory) {
  core::Kernel kernel = kernel_of("kernel void k(global int* a, global int* b) { *a = *b; }");
  const BufferPtr buffer = shared(Sharing::Fine);
  kernel.set_buffer(0, buffer);
  kernel.set_pointer(1, reinterpret_cast<uintptr_t>(host(buffer) + 1), nullptr, 0);
  on_gpu->launch(kernel, {}, {.blocking = true});
  const LaunchFacts facts = gpu.dispatches().back();
  EXPECT_FALSE(facts.small || facts.disjoint_buffers || facts.aligned_buffers);
}

TEST_F(SharingTest, AnArgumentCanChangeThroughAnAddressThatWasANumber) {
  const BufferPtr value = shared(Sharing::Fine);
  const auto address = reinterpret_cast<uintptr_t>(host(value));
  for (const std::string& target : std::vector<std::string>{
           "(global int*)address", "(global int*)" + std::to_string(address) + "ul",
           "((global int**)own)[*out % 2]"}) {
    core::Kernel kernel = kernel_of("#define TARGET " + target + R"(
      kernel void k(ulong address, global int* out, const global int* value) {
        ulong own[2] = {address, address};
        const int before = *value;
        *TARGET = before + 7;
        *out = *value - before;
      })");
    const BufferPtr out = shared(Sharing::Fine);
    kernel.set_value(0, object_bytes(address));
    kernel.set_buffer(1, out);
    kernel.set_buffer(2, value);
    on_gpu->launch(kernel, {}, {.blocking = true});
    EXPECT_EQ(*host(out), 7) << target;
  }
}

TEST_F(SharingTest, APointerOverlapsWhatLiesBeforeItInItsBuffer) {
  core::Kernel kernel = kernel_of("kernel void k(global int* a, global int* b) { b[-32] = *a; }");
  const BufferPtr buffer = shared(Sharing::Fine);
  const auto front = std::make_shared<Buffer>(buffer, core::Range{0, sizeof(int)});
  kernel.set_buffer(0, front);
  kernel.set_pointer(1, reinterpret_cast<uintptr_t>(host(buffer) + 32), buffer, 32 * sizeof(int));
  on_gpu->launch(kernel, {}, {.blocking = true});
  EXPECT_FALSE(gpu.dispatches().back().disjoint_buffers);
}

}  // namespace
}  // namespace plait::test
