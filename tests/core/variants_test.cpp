#include "core/core_test.hpp"

namespace plait::test {
namespace {

using core::VariantMode;
using testing::Each;
using testing::ElementsAre;
using Constant = LaunchFacts::Constant;

constexpr uint64_t slow = 100'000'000'000;  // Nanoseconds: more than any compile takes.
const LaunchFacts generic{.small = true};

class VariantsTest : public CoreTest {
 protected:
  // Each run of a test has a module of its own, since the disk cache remembers variants.
  void SetUp() override { ++runs; }

  void start(VariantMode mode) {
    const auto module = compiler::build_opencl({"scale.cl", R"(
        kernel void scale(global int* out, global const int* in, int factor, int step) {
          size_t i = get_global_id(0);
          out[i] = in[i] * factor + step + get_local_size(0);
        })"},
                                               fmt::format("-DRUN={}", runs))
                            .module;
    kernel.emplace(std::vector{core::Program(cpu, module, mode).find_kernel("scale")});
    kernel->set_buffer(0, out);
    kernel->set_buffer(1, in);
  }

  void enqueue(int factor, int step, const Grid& grid = line) {
    kernel->set_value(2, object_bytes(factor));
    kernel->set_value(3, object_bytes(step));
    on_cpu->launch(*kernel, grid);
  }

  // Returns the facts of the code that ran, once any compile that it caused has ended.
  LaunchFacts run(int factor, int step, const Grid& grid = line) {
    enqueue(factor, step, grid);
    on_cpu->finish();
    catch_up_with(core::ServiceThread::compiler());
    return cpu.dispatches().back();
  }

  static inline int runs = 0;
  BufferPtr out = filled(*on_cpu, 0);
  BufferPtr in = filled(*on_cpu, 100);
  std::optional<core::Kernel> kernel;
};

TEST_F(VariantsTest, AQuickKernelKeepsItsGenericCodeAndIsRarelyTimed) {
  start(VariantMode::Auto);
  EXPECT_TRUE(cpu.loads().empty());
  cpu.commands = 0;
  for (int i = 0; i < 200; ++i) run(2, 0);
  EXPECT_THAT(cpu.loads(), ElementsAre(generic));
  EXPECT_EQ(cpu.commands, 200 + 2);
}

TEST_F(VariantsTest, OneColdLaunchDoesNotMakeAKernelSlow) {
  start(VariantMode::Auto);
  cpu.dispatch_nanoseconds = 190'000;
  run(2, 0);
  cpu.dispatch_nanoseconds = 0;
  for (int i = 0; i < 50; ++i) run(2, 0);
  EXPECT_THAT(cpu.loads(), ElementsAre(generic));
}

TEST_F(VariantsTest, ASlowKernelIsCompiledForWhatHasStayedTheSame) {
  start(VariantMode::Auto);
  cpu.dispatch_nanoseconds = slow;
  EXPECT_EQ(run(2, 0), generic);
  LaunchFacts expected{true, true, true, true, line.local_size};
  EXPECT_EQ(run(2, 1), expected);
  expected.constants = {Constant{2, 2}};
  for (int step = 2; step < 10; ++step) EXPECT_EQ(run(2, step), expected);
  EXPECT_THAT(read(*on_cpu, out), Each(200 + 9 + 8));
  EXPECT_EQ(cpu.loads().size(), 3);
}

TEST_F(VariantsTest, ShortLaunchesAddUpToAVariant) {
  start(VariantMode::Auto);
  cpu.dispatch_nanoseconds = 50'000;
  for (int i = 0; i < 10; ++i) EXPECT_EQ(run(2, 0), generic);
  EXPECT_TRUE(eventually([&] { return run(2, 0).constants.size() == 2; }));
  EXPECT_EQ(cpu.loads().size(), 2);
}

TEST_F(VariantsTest, ALongLaunchWaitsForTheVariantThatIsBeingCompiled) {
  start(VariantMode::Auto);
  cpu.dispatch_nanoseconds = slow;
  enqueue(2, 0);
  on_cpu->finish();
  EXPECT_NE(run(2, 0), generic);
}

TEST_F(VariantsTest, TheGuardRefusesALaunchThatBreaksAnyFact) {
  start(VariantMode::Auto);
  cpu.dispatch_nanoseconds = slow;
  run(2, 0);
  run(2, 0);
  cpu.before_load = [](const LaunchFacts&) { fail(ErrorKind::Internal, "No more variants."); };
  const LaunchFacts variant = run(2, 0);
  ASSERT_EQ(variant.constants.size(), 2);

  EXPECT_EQ(run(3, 0), (LaunchFacts{true, true, true, true, line.local_size}));
  EXPECT_THAT(read(*on_cpu, out), Each(308));
  EXPECT_EQ(run(2, 0, {.global_size = line.global_size, .local_size = {4, 1, 1}}), generic);
  EXPECT_THAT(read(*on_cpu, out), Each(204));
  EXPECT_EQ(run(2, 0, {1, {8, 0, 0}, {8, 1, 1}, line.local_size}), generic);
  kernel->set_buffer(1, out);
  EXPECT_EQ(run(2, 0), generic);
  kernel->set_buffer(1, in);
  EXPECT_EQ(run(2, 0), variant);
}

TEST_F(VariantsTest, OnACpuTheFirstCodeIsForTheFirstLaunch) {
  cpu.checks_without_code = true;
  start(VariantMode::Auto);
  LaunchFacts first{true, true, true, true, line.local_size};
  first.brief = true;
  EXPECT_EQ(run(2, 0), first);
  EXPECT_EQ(run(3, 1), first);
  EXPECT_THAT(cpu.loads(), ElementsAre(first));
  kernel->set_buffer(1, out);
  EXPECT_EQ(run(1, 0), generic);
  EXPECT_THAT(read(*on_cpu, out), Each(300 + 1 + 8 + 8));
}

TEST_F(VariantsTest, AKernelThatIgnoresItsGroupsHasOneCodeForAllLocalSizes) {
  cpu.checks_without_code = true;
  const auto module = compiler::build_opencl({"id.cl", R"(
      kernel void id(global int* out) { out[get_global_id(0)] = 7; })"},
                                             "")
                          .module;
  core::Kernel id({core::Program(cpu, module).find_kernel("id")});
  id.set_buffer(0, out);
  on_cpu->launch(id, line);
  on_cpu->launch(id, {.global_size = line.global_size, .local_size = {4, 1, 1}});
  EXPECT_THAT(read(*on_cpu, out), Each(7));
  EXPECT_EQ(cpu.loads().size(), 1);
}

TEST_F(VariantsTest, CodeForAFewWorkItemsServesNoMore) {
  cpu.checks_without_code = true;
  start(VariantMode::Auto);
  EXPECT_NE(run(2, 0, {.global_size = {2, 1, 1}}).few_items, 0);
  EXPECT_NE(run(2, 0, {.global_size = {1, 1, 1}}).few_items, 0);
  EXPECT_EQ(cpu.loads().size(), 1);
  const uint64_t many = 2 * cpu.info().compute_units + 1;
  const auto room = std::make_shared<Buffer>(many * sizeof(int));
  kernel->set_buffer(0, room);
  const auto source = std::make_shared<Buffer>(many * sizeof(int));
  kernel->set_buffer(1, source);
  EXPECT_EQ(run(2, 0, {.global_size = {many, 1, 1}}), generic);
}

TEST_F(VariantsTest, OverlapIsJudgedByAddress) {
  start(VariantMode::Always);
  const auto disjoint = [&](const BufferPtr& a, const BufferPtr& b) {
    kernel->set_buffer(0, a);
    kernel->set_buffer(1, b);
    return run(1, 0).disjoint_buffers;
  };
  const auto parent = std::make_shared<Buffer>(2 * bytes);
  const auto part = [&](uint64_t at) {
    return std::make_shared<Buffer>(parent, core::Range{at, bytes});
  };
  EXPECT_TRUE(disjoint(part(0), part(bytes)));
  EXPECT_FALSE(disjoint(part(0), part(bytes / 2)));
  Bytes host(2 * bytes);
  const auto on_host = [&](uint64_t at) {
    return std::make_shared<Buffer>(std::span(&host[at], bytes));
  };
  EXPECT_TRUE(disjoint(on_host(bytes), on_host(0)));
  EXPECT_FALSE(disjoint(on_host(bytes / 2), on_host(0)));
}

TEST_F(VariantsTest, ALaunchThatIsNotSmallGetsCodeThatAssumesNothing) {
  const auto module = compiler::build_opencl({"id.cl", R"(
      kernel void id(global ulong* out) { *out = get_global_id(0); })"},
                                             "")
                          .module;
  core::Kernel id({core::Program(cpu, module).find_kernel("id")});
  id.set_buffer(0, out);
  on_cpu->launch(id, {.global_offset = {(uint64_t{5} << 32) + 6, 0, 0}});
  const std::vector<int> words = read(*on_cpu, out);
  EXPECT_THAT((std::array{words[0], words[1]}), ElementsAre(6, 5));
  EXPECT_THAT(cpu.loads(), ElementsAre(LaunchFacts{}));
}

TEST_F(VariantsTest, TheirNumberIsBounded) {
  start(VariantMode::Always);
  for (uint64_t size = 1; size <= core::Variants::limit + 4; ++size) {
    const LaunchFacts facts = run(1, 0, {.global_size = {size, 1, 1}, .local_size = {size, 1, 1}});
    EXPECT_EQ(facts.local_size.has_value(), size <= core::Variants::limit);
    EXPECT_EQ(read(*on_cpu, out).front(), 100 + size);
  }
  EXPECT_EQ(cpu.loads().size(), 1 + core::Variants::limit);
}

TEST_F(VariantsTest, NeverMeansNever) {
  start(VariantMode::Never);
  cpu.dispatch_nanoseconds = slow;
  for (int i = 0; i < 5; ++i) EXPECT_EQ(run(2, 0), generic);
}

TEST_F(VariantsTest, ANewProgramStartsWithTheVariantThatTheCacheRemembers) {
  start(VariantMode::Auto);
  cpu.dispatch_nanoseconds = slow;
  run(2, 0);
  run(2, 0);
  const LaunchFacts variant = run(2, 0);
  ASSERT_NE(variant, generic);
  cpu.dispatch_nanoseconds = 0;
  start(VariantMode::Auto);
  EXPECT_EQ(run(2, 0), variant);
  EXPECT_EQ(run(2, 0, {.global_size = line.global_size, .local_size = {4, 1, 1}}), generic);
}

TEST_F(VariantsTest, LaunchesEnqueuedFarAheadStillGetTheVariant) {
  start(VariantMode::Auto);
  cpu.dispatch_nanoseconds = slow;
  Gate& first = cpu.stall_next_command();
  for (int step = 0; step < 100; ++step) enqueue(2, step);
  EXPECT_LT(cpu.dispatches().size(), 10);
  Gate& later = cpu.stall_next_command();
  first.open();
  ASSERT_TRUE(eventually([&] { return cpu.loads().size() == 2; }));
  catch_up_with(core::ServiceThread::compiler());
  later.open();
  ASSERT_TRUE(eventually([&] { return cpu.dispatches().size() == 100; }));
  EXPECT_LT(std::ranges::count(cpu.dispatches(), generic), 10);
  EXPECT_THAT(read(*on_cpu, out), Each(200 + 99 + 8));
}

TEST_F(VariantsTest, TheProcessCanExitWhileOneIsBeingCompiled) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto exit_while_compiling = [&] {
    static std::atomic<bool> compiling = false;
    start(VariantMode::Auto);
    cpu.dispatch_nanoseconds = slow;
    cpu.before_load = [](const LaunchFacts& facts) {
      for (int i = 0; facts != generic; ++i) {
        compiler::build_opencl({"endless.cl", "kernel void k() {}"}, fmt::format("-DN={}", i));
        compiling = true;
      }
    };
    enqueue(2, 0);
    std::exit(eventually([] { return compiling.load(); }) ? 0 : 1);
  };
  EXPECT_EXIT(exit_while_compiling(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace plait::test
