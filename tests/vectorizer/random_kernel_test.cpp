#include "vectorizer/random_kernel.hpp"

#include <cstdlib>
#include <random>

#include <gmock/gmock.h>

#include "compiler/build.hpp"
#include "compiler/nvptx/ptx.hpp"
#include "vectorizer/widths.hpp"

namespace plait::test {
namespace {

std::vector<uint32_t> run(Device& device, const RandomKernel& kernel, const LaunchFacts& facts) {
  std::vector<uint32_t> in(RandomKernel::input_words);
  std::ranges::generate(in, std::mt19937());
  std::vector<uint32_t> out(volume(kernel.grid.global_size) * RandomKernel::output_words_per_item);
  std::vector<uint32_t> sums(RandomKernel::sum_words);
  KernelRunner runner(device, kernel.source, "-w");
  runner.facts = facts;
  runner.run("k", kernel.grid, {std::as_const(in), out, sums, 13U, 6U});
  out.insert(out.end(), sums.begin(), sums.end());
  return out;
}

uint64_t setting(const char* name, uint64_t fallback) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : fallback;
}

class RandomKernels : public testing::TestWithParam<uint64_t> {};

TEST_P(RandomKernels, AgreeWithTheOracleAtEveryWidthAndInEveryVariant) {
  const RandomKernel kernel = make_random_kernel(GetParam());
  SCOPED_TRACE(fmt::format("global {}, local {}:{}", kernel.grid.global_size,
                           kernel.grid.local_size, kernel.source));
  const std::vector<uint32_t> expected = run(*test_devices().front().device, kernel, {});
  const std::array<LaunchFacts, 3> variants{{{}, {.small = true}, facts_of(kernel.grid)}};
  uint64_t turn = GetParam();
  for (const TestDevice& device : std::span(devices_and_widths()).subspan(1)) {
    const size_t variant = turn++ % variants.size();
    const std::vector<uint32_t> actual = run(*device.device, kernel, variants[variant]);
    const size_t agreed = std::ranges::mismatch(actual, expected).in1 - actual.begin();
    ASSERT_EQ(agreed, expected.size()) << "on " << device << ", variant " << variant;
  }
}

std::vector<Interleaving> interleavings_for(const Grid& grid) {
  std::vector<Interleaving> ways;
  for (const uint32_t axis : {0, 1}) {
    const uint32_t group = grid.local_size[axis];
    for (const uint32_t items : {2, 3, 4}) {
      if (group % items == 0) ways.push_back({axis, items, group / items, group, true});
      ways.push_back({axis, items, items == 2 ? 4U : 1U, group});
    }
  }
  std::erase_if(ways, [&](const Interleaving& way) { return !way.divides(grid.global_size); });
  return ways;
}

// Returns whether any interleaving suits the kernel.
bool compare_interleaved(uint64_t seed) {
  const RandomKernel kernel = make_random_kernel(seed);
  SCOPED_TRACE(fmt::format("global {}, local {}:{}", kernel.grid.global_size,
                           kernel.grid.local_size, kernel.source));
  Device& oracle = *test_devices().front().device;
  const auto gpu = std::ranges::find(test_devices(), "cuda", &TestDevice::name);
  LaunchFacts facts = facts_of(kernel.grid);
  if (seed % 2 == 0) facts.global_size.reset();
  std::vector<Interleaving> ways = interleavings_for(kernel.grid);
  std::ranges::shuffle(ways, std::mt19937(seed));
  for (const Interleaving& way : ways) {
    try {
      const std::vector<uint32_t> actual =
          run(gpu != test_devices().end() ? *gpu->device : oracle, kernel, facts.for_threads(way));
      EXPECT_TRUE(actual == run(oracle, kernel, {}))
          << way.items << " in runs of " << way.run << " along axis " << way.axis
          << ", keeping groups: " << way.keeps_groups;
      return true;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr("cannot share a thread"));
    }
  }
  return false;
}

TEST_P(RandomKernels, AgreeWithTheOracleWhereWorkItemsShareAThread) {
  constexpr uint64_t tries = 32;  // About half of the kernels suit.
  uint64_t seed = GetParam() * tries;
  while (!compare_interleaved(seed))
    ASSERT_NE(++seed % tries, 0) << "No kernel could be interleaved.";
}

TEST_P(RandomKernels, CompileForTheGpuWhereThereIsNone) {
  const RandomKernel kernel = make_random_kernel(GetParam());
  const compiler::Built built = compiler::build_opencl({"k.cl", kernel.source}, "-w");
  const std::string ptx =
      compiler::nvptx::generate_ptx(*built.module, 0, facts_of(kernel.grid), {}).text;
  EXPECT_THAT(ptx, testing::HasSubstr(".entry"));
  EXPECT_THAT(ptx, testing::Not(testing::HasSubstr(".extern .func")));
}

// FIRST_SEED and SEED_COUNT make a longer run.
const uint64_t first_seed = setting("FIRST_SEED", 0);
INSTANTIATE_TEST_SUITE_P(Seed, RandomKernels,
                         testing::Range(first_seed, first_seed + setting("SEED_COUNT", 24)),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace plait::test
