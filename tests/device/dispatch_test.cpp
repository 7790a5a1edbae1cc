#include <bit>
#include <cfenv>

#include "device/workbench.hpp"

namespace plait::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;
using Words = std::vector<uint32_t>;

class Dispatches : public DeviceTest {
 protected:
  std::unique_ptr<Memory> zeros(size_t words, MemoryKind kind = MemoryKind::Device) {
    return memory_with(device(), *stream, Bytes(words * sizeof(uint32_t)), kind);
  }
  Words words(Memory& memory) { return contents<uint32_t>(*stream, memory); }

  std::unique_ptr<Stream> stream = device().make_stream();
};
PLAIT_ON_EVERY_DEVICE(Dispatches);

TEST_P(Dispatches, EachItemOfAGridRunsOnce) {
  SimpleKernel kernel(device(), R"(
    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    atomic_add(&data[(z * get_global_size(1) + y) * get_global_size(0) + x], value);)");
  for (const Grid& grid :
       {make_line(1), make_line(10'007), make_line(300'000, 100), make_grid({33, 17, 5}),
        make_grid({2, 140'002, 1}, {1, 2, 1}), make_grid({1, 2, 70'001}, {1, 1, 1})}) {
    const auto data = zeros(volume(grid.global_size));
    stream->submit(kernel.on(*data, 1, grid));
    EXPECT_EQ(std::ranges::count(words(*data), 1), volume(grid.global_size));
  }
}

TEST_P(Dispatches, AChosenLocalSizeDividesTheGridAndFits) {
  const SimpleKernel kernel(device(), "data[0] = value;");
  for (const Size3& global : std::vector<Size3>{{1, 1, 1},
                                                {1'000'003, 1, 1},
                                                {1920, 1080, 1},
                                                {7, 1009, 1},
                                                {1, 1, 4096},
                                                {90, 90, 90}}) {
    const Size3 local = kernel.code().choose_local_size(global);
    EXPECT_LE(volume(local), kernel.code().info().max_group_items);
    for (size_t axis = 0; axis < 3; ++axis) {
      EXPECT_EQ(global[axis] % local[axis], 0);
      EXPECT_LE(local[axis], device().info().max_local_size[axis]);
    }
  }
  EXPECT_GE(kernel.code().choose_local_size({1 << 24, 1, 1})[0], 64);
}

TEST_P(Dispatches, AChainRunsInOrderWithItsOwnArguments) {
  // Each launch reads what other groups wrote in the one before.
  SimpleKernel kernel(device(), R"(
    size_t i = get_global_id(0), n = get_global_size(0);
    data[(value + 1) % 2 * n + i] = 3 * data[value % 2 * n + n - 1 - i] + value;)");
  for (const size_t count : {64, 40'000}) {
    const auto data = zeros(2 * count);
    uint32_t expected = 0;
    for (uint32_t value = 0; value < 1200; ++value) {
      stream->submit(kernel.on(*data, value, make_line(count)));
      expected = 3 * expected + value;
    }
    const Words result = words(*data);
    EXPECT_EQ(std::count(result.begin(), result.begin() + count, expected), count);
  }
}

TEST_P(Dispatches, ATickCompletesWhileALaterKernelRuns) {
  SimpleKernel add(device(), "data[0] += value;");
  SimpleKernel spin(device(), "while (*(volatile global uint*)data == 0) {}");
  const auto data = zeros(1);
  const auto flag = zeros(1, MemoryKind::Host);
  const Tick first = stream->submit(add.on(*data, 1, make_line(1)));
  const Tick second = stream->submit(spin.on(*flag, 0, make_line(1)));
  EXPECT_TRUE(stream->wait(first, 20s));
  EXPECT_FALSE(stream->wait(second, 10ms));
  std::atomic_ref(*reinterpret_cast<uint32_t*>(flag->host_address())) = 1;
  EXPECT_TRUE(stream->wait(second, 20s));
}

TEST_P(Dispatches, ARecordingReplaysKernels) {
  SimpleKernel add(device(), "data[get_global_id(0)] += value;");
  SimpleKernel multiply(device(), "data[get_global_id(0)] *= value;");
  for (const size_t count : {8, 50'000}) {
    const auto data = zeros(count);
    const auto recording = device().prepare(std::vector<Command>{
        add.on(*data, 1, make_line(count)), multiply.on(*data, 3, make_line(count))});
    for (int i = 0; i < 3; ++i) stream->replay(*recording);
    EXPECT_EQ(std::ranges::count(words(*data), 39), count);
  }
}

TEST_P(Dispatches, AllLocalMemoryCanBeUsed) {
  const uint64_t all = device().info().local_memory_bytes / sizeof(uint32_t);
  for (const uint64_t fixed : {uint64_t{32}, all - 1024}) {
    const uint32_t sized = all - fixed;
    KernelRunner runner(device(), R"(
      kernel void sum(global uint* out, local uint* sized, uint count) {
        local uint fixed[FIXED];
        for (uint i = get_local_id(0); i < FIXED; i += 64) fixed[i] = 1;
        for (uint i = get_local_id(0); i < count; i += 64) sized[i] = 2;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint total = 0;
        for (uint i = 0; i < FIXED; ++i) total += fixed[i];
        for (uint i = 0; i < count; ++i) total += sized[i];
        out[get_global_id(0)] = total;
      })",
                        fmt::format("-DFIXED={}", fixed));
    Words out(128);
    runner.run("sum", make_line(128, 64), {out, LocalBytes{sized * sizeof(uint32_t)}, sized});
    EXPECT_THAT(out, Each(fixed + 2 * sized));
  }
}

TEST_P(Dispatches, TheCallersRoundingModeIsNeitherUsedNorChanged) {
  SimpleKernel kernel(device(), "data[get_global_id(0)] = as_uint(1.0f + as_float(value));");
  for (const size_t count : {4, 1'000'000}) {
    const auto data = zeros(count);
    volatile float tiny = 1e-20F;
    std::fesetround(FE_UPWARD);
    run(*stream, kernel.on(*data, std::bit_cast<uint32_t>(1e-20F), make_line(count)));
    volatile const float rounded_up = 1.0F + tiny;
    std::fesetround(FE_TONEAREST);
    EXPECT_TRUE(rounded_up > 1.0F);
    EXPECT_EQ(std::ranges::count(words(*data), std::bit_cast<uint32_t>(1.0F)), count);
  }
}

std::vector<TestDevice> gpus() {
  std::vector<TestDevice> devices = test_devices();
  std::erase_if(devices,
                [](const TestDevice& it) { return it.device->info().kind != DeviceKind::Gpu; });
  return devices;
}

using GpuDispatches = Dispatches;
INSTANTIATE_TEST_SUITE_P(On, GpuDispatches, testing::ValuesIn(gpus()),
                         testing::PrintToStringParamName());
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(GpuDispatches);

TEST_P(GpuDispatches, AWildAddressFailsTheTick) {
  const auto fault = [&] {
    SimpleKernel kernel(device(), "data[(ulong)value << 40] = 1;");
    const auto data = zeros(1);
    const Tick good = stream->submit(kernel.on(*data, 0, make_line(1)));
    const Tick bad = stream->submit(kernel.on(*data, 5, make_line(1)));
    try {
      stream->wait(bad, Stream::forever);
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
    }
    const bool is_earlier_complete = stream->wait(good, 0ns);
    stream.reset();
    std::filesystem::remove_all(std::getenv("XDG_CACHE_HOME"));  // This process's scratch folder.
    std::_Exit(is_earlier_complete ? 0 : 1);
  };
  // A fault spoils the context for good, so this needs a new process.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(fault(), testing::ExitedWithCode(0), "illegal memory access");
}

}  // namespace
}  // namespace plait::test
