#include "core/graph.hpp"

#include "compiler/shader.hpp"
#include "core/core_test.hpp"

namespace plait::test {
namespace {

using namespace std::chrono_literals;
using core::Graph;
using testing::Each;

class GraphTest : public CoreTest {
 protected:
  core::Kernel adder(const BufferPtr& buffer, core::VariantMode mode = core::VariantMode::Never) {
    static const auto module =
        compiler::build_opencl(
            {"add.cl", "kernel void add(global int* x, int n) { x[get_global_id(0)] += n; }"}, "")
            .module;
    core::Kernel kernel({core::Program(gpu, module, mode).find_kernel("add")});
    kernel.set_buffer(0, buffer);
    kernel.set_value(1, object_bytes(1));
    return kernel;
  }

  static BufferPtr zeroed() {
    return std::make_shared<Buffer>(bytes, core::StorageOptions{.starts_zeroed = true});
  }

  Graph graph{on_gpu};
};

TEST_F(GraphTest, IsPreparedOnlyOnceItRepeats) {
  const BufferPtr buffer = zeroed();
  core::Kernel kernel = adder(buffer);
  graph.launch(kernel, line);
  kernel.set_value(1, object_bytes(10));
  graph.launch(kernel, line);
  for (unsigned run = 0; run < Graph::runs_before_preparing; ++run) graph.run();
  EXPECT_EQ(gpu.preparations, 0U);
  for (unsigned run = Graph::runs_before_preparing; run < 7; ++run) graph.run();
  EXPECT_EQ(gpu.preparations, 1U);
  EXPECT_THAT(read(*on_gpu, buffer), Each(77));
}

TEST_F(GraphTest, ReplayFetchesWhatAnotherDeviceWrote) {
  const BufferPtr buffer = zeroed();
  graph.launch(adder(buffer), line);
  for (int run = 0; run < 4; ++run) graph.run({.blocking = true});
  on_cpu->fill(buffer, whole, object_bytes(100), {.blocking = true});
  graph.run({.blocking = true});
  EXPECT_THAT(read(*on_cpu, buffer), Each(101));
}

TEST_F(GraphTest, IsPreparedAgainForABetterVariant) {
  gpu.dispatch_nanoseconds = 100'000;
  const BufferPtr buffer = zeroed();
  graph.launch(adder(buffer, core::VariantMode::Auto), line);
  int runs = 0;
  EXPECT_TRUE(eventually([&] {
    graph.run({.blocking = true});
    ++runs;
    return gpu.preparations == 2;
  }));
  EXPECT_TRUE(gpu.dispatches().back().disjoint_buffers);
  EXPECT_THAT(read(*on_gpu, buffer), Each(runs));
}

TEST_F(GraphTest, ShadersFirstCodeAssumesDisjointBuffersOnlyWhereTheyAre) {
  const std::vector<uint32_t> spirv = compiler::compile_glsl({"add.comp", R"(#version 450
      layout(local_size_x = 8) in;
      layout(binding = 0) buffer A { int a[]; };
      layout(binding = 1) buffer B { int b[]; };
      void main() { b[gl_GlobalInvocationID.x] = a[gl_GlobalInvocationID.x] + b.length(); })"});
  const auto module = compiler::build_shader(spirv, {}, compiler::ShaderUse::Compile);
  core::Kernel kernel({core::Program(gpu, module, core::VariantMode::Never).find_kernel("main")});
  const BufferPtr first = zeroed();
  const BufferPtr second = zeroed();
  kernel.set_buffer(1, second);
  for (const BufferPtr& source : {first, second}) {
    kernel.set_buffer(0, source);
    graph.launch(kernel, line);
  }
  graph.run();
  EXPECT_THAT(read(*on_gpu, second), Each(2 * count));
  EXPECT_TRUE(gpu.dispatches().at(0).disjoint_buffers);
  EXPECT_EQ(gpu.dispatches().at(1), LaunchFacts{.small = true});
}

TEST_F(GraphTest, ReplayInFlightOutlivesItsGraph) {
  const BufferPtr buffer = zeroed();
  graph.launch(adder(buffer), line);
  for (int run = 0; run < 3; ++run) graph.run();
  graph.run({.after = std::array{user.get()}});
  graph.truncate(0);
  user->settle();
  EXPECT_THAT(read(*on_gpu, buffer), Each(4));
}

TEST_F(GraphTest, BufferIsZeroedUnlessItIsOverwritten) {
  filled(*on_gpu, 7);
  EXPECT_THAT(read(*on_gpu, zeroed()), Each(0));
  const uint64_t before = gpu.commands;
  on_gpu->fill(zeroed(), whole, object_bytes(7));
  EXPECT_EQ(gpu.commands - before, 1U);
}

TEST_F(GraphTest, TimedWaitGivesUpOnHeldAndOnRunningWork) {
  Gate& gate = gpu.stall_next_command();
  const EventPtr event = append(*on_gpu, new_buffer(), 1, {user.get()});
  EXPECT_FALSE(event->wait_for(1ms));
  user->settle();
  EXPECT_FALSE(event->wait_for(1ms));
  gate.open();
  EXPECT_TRUE(event->wait_for(1min));
  EXPECT_EQ(event->state(), EventState::Complete);
}

TEST_F(GraphTest, ClosedQueueHoldsNothingOfItsDevice) {
  append(*on_gpu, new_buffer(), 1);
  on_gpu->close();
  EXPECT_EQ(gpu.streams, 0U);
  EXPECT_EQ(gpu.bytes_allocated, 0U);
}

}  // namespace
}  // namespace plait::test
