#include "core/core_test.hpp"
#include "core/graph.hpp"

namespace plait::test {
namespace {

using testing::Each;

constexpr Interleaving by_four{.items = 4, .group = 8};
constexpr Interleaving by_two{.items = 2, .group = 8};

class ContestTest : public CoreTest {
 protected:
  // The disk cache remembers verdicts, so each test has a module of its own.
  void SetUp() override {
    static int runs = 0;
    module = compiler::build_opencl(
                 {"count.cl", "kernel void count(global int* x) { ++x[get_global_id(0)]; }"},
                 fmt::format("-DRUN={}", ++runs))
                 .module;
    gpu.rivals = {by_four, by_two};
    gpu.time_of = [this](const LaunchFacts& facts) {
      return seconds.at(facts.interleaving ? facts.interleaving->items : 1) * 1'000'000'000;
    };
    on_gpu->fill(buffer, {0, buffer->size()}, object_bytes(0));
    start(core::VariantMode::Auto);
  }

  void start(core::VariantMode mode) {
    kernel.emplace(std::vector{core::Program(gpu, module, mode).find_kernel("count")});
    kernel->set_buffer(0, buffer);
  }

  Grid grid_of(uint64_t size) const {
    return {.global_size = {size, 1, 1}, .local_size = {8, 1, 1}};
  }

  std::optional<Interleaving> repeat(int times, const std::function<void()>& enqueue) {
    for (int i = 0; i < times; ++i) {
      enqueue();
      on_gpu->finish();
      catch_up_with(core::ServiceThread::compiler());
    }
    return gpu.dispatches().back().interleaving;
  }
  std::optional<Interleaving> run(int times, uint64_t size) {
    return repeat(times, [&] { on_gpu->launch(*kernel, grid_of(size)); });
  }

  const uint64_t items = 1024 * gpu.info().compute_units;
  std::map<uint32_t, uint64_t> seconds{{1, 30}, {2, 20}, {4, 25}};  // By work-items a thread.
  std::shared_ptr<const Module> module;
  BufferPtr buffer = std::make_shared<Buffer>(items * sizeof(int));
  std::optional<core::Kernel> kernel;
};

TEST_F(ContestTest, TheFastestWinsAndEachLaunchRunsOnce) {
  EXPECT_EQ(run(40, items), by_two);
  EXPECT_THAT(read(*on_gpu, buffer), Each(40));
  gpu.commands = 0;
  run(5, items);
  EXPECT_EQ(gpu.commands, 5) << "Nothing is timed any more.";
}

TEST_F(ContestTest, SlowerRivalsLose) {
  seconds[1] = 19;
  EXPECT_EQ(run(40, items), std::nullopt);
  EXPECT_EQ(gpu.loads().back().interleaving, by_two);
}

TEST_F(ContestTest, ARivalThatIsAheadOnlyInTheShortLaunchesLoses) {
  std::map<uint32_t, int> turns;
  gpu.time_of = [&](const LaunchFacts& facts) -> uint64_t {
    const bool is_rival = facts.interleaving.has_value();
    const bool is_long = turns[is_rival ? facts.interleaving->items : 1]++ % 3 == 2;
    return (is_long ? (is_rival ? 110 : 100) : (is_rival ? 8 : 10)) * uint64_t{1'000'000'000};
  };
  run(150, items);
  for (int launch = 0; launch < 6; ++launch) EXPECT_EQ(run(1, items), std::nullopt);
  gpu.time_of = nullptr;
}

TEST_F(ContestTest, ASmallLaunchKeepsItsThreads) {
  run(20, 64);
  EXPECT_EQ(gpu.loads().back().interleaving, std::nullopt);
  EXPECT_EQ(run(40, items), by_two);
  EXPECT_EQ(run(1, 64), std::nullopt);
}

TEST_F(ContestTest, ALaterProcessStartsWithTheWinner) {
  run(40, items);
  start(core::VariantMode::Auto);
  EXPECT_EQ(run(1, items), by_two);
}

TEST_F(ContestTest, PinnedVariantsHoldNoContest) {
  start(core::VariantMode::Always);
  run(20, items);
  EXPECT_EQ(gpu.loads().back().interleaving, std::nullopt);
}

TEST_F(ContestTest, AGraphIsPreparedWithTheWinner) {
  core::Graph graph(on_gpu);
  graph.launch(*kernel, grid_of(items));
  repeat(40, [&] { graph.run(); });
  gpu.commands = 0;
  EXPECT_EQ(repeat(1, [&] { graph.run(); }), by_two);
  EXPECT_EQ(gpu.commands, 1);
  EXPECT_THAT(read(*on_gpu, buffer), Each(41));
}

}  // namespace
}  // namespace plait::test
