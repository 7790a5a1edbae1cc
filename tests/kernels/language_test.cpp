#include <gmock/gmock.h>

#include "support/kernel_runner.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;
using LanguageTest = DeviceTest;

TEST_P(LanguageTest, WorkItemFunctions) {
  KernelRunner runner(device(), R"(
    kernel void k(global ulong* out) {
      out += 34 * get_global_linear_id();
      *out++ = get_work_dim();
      *out++ = get_local_linear_id();
      for (uint axis = 0; axis < 4; ++axis) {
        *out++ = get_global_id(axis);     *out++ = get_global_size(axis);
        *out++ = get_global_offset(axis); *out++ = get_local_id(axis);
        *out++ = get_local_size(axis);    *out++ = get_enqueued_local_size(axis);
        *out++ = get_group_id(axis);      *out++ = get_num_groups(axis);
      }
    })",
                      "-cl-std=CL3.0");
  for (const LaunchFacts& facts : {LaunchFacts{}, {.small = true, .local_size = Size3{3, 2, 1}}}) {
    runner.facts = facts;
    const Grid grid{3, {facts.small ? 5 : uint64_t{1} << 40, 6, 7}, {6, 4, 2}, {3, 2, 1}};
    std::vector<uint64_t> expected;
    for (uint64_t item = 0; item < 48; ++item) {
      const Size3 id{item % 6, item / 6 % 4, item / 24};
      expected.insert(expected.end(), {3, id[1] % 2 * 3 + id[0] % 3});
      for (size_t axis = 0; axis < 3; ++axis) {
        const uint64_t local = grid.local_size[axis];
        const uint64_t offset = grid.global_offset[axis];
        const uint64_t size = grid.global_size[axis];
        expected.insert(expected.end(), {offset + id[axis], size, offset, id[axis] % local, local,
                                         local, id[axis] / local, size / local});
      }
      expected.insert(expected.end(), {0, 1, 0, 0, 1, 1, 0, 1});
    }
    std::vector<uint64_t> out(expected.size());
    runner.run("k", grid, {out});
    EXPECT_EQ(out, expected);
  }
}

TEST_P(LanguageTest, ValuesOfEveryShapeAreArguments) {
  struct alignas(16) Record {
    int8_t tag;
    alignas(16) std::array<float, 4> vector;
    std::array<int16_t, 3> list;
  };
  std::array<double, 16> wide{};
  wide.back() = 6;
  std::vector<double> out(3);
  KernelRunner(device(), R"(
    typedef struct { char tag; float4 vector; short list[3]; } Record;
    kernel void k(char a, global double* out, Record record, uchar3 b, double16 wide, long c) {
      const size_t id = get_global_id(0);
      record.list[id] += 1000;  // Each work-item has its own copy.
      out[id] = a + b.z + wide.sf + c + record.tag + record.vector.w + record.list[id] +
                record.list[(id + 1) % 3];
    })")
      .run("k", make_line(3),
           {int8_t{-1}, out, Record{2, {0, 0, 0, 0.5}, {10, 20, 40}},
            std::array<uint8_t, 4>{0, 0, 200, 0}, wide, int64_t{-200}});
  EXPECT_THAT(out, ElementsAre(1037.5, 1067.5, 1057.5));
}

TEST_P(LanguageTest, KernelsCallKernelsAndInlineFunctions) {
  KernelRunner runner(device(), R"(
    inline int twice(int x) { return 2 * x; }
    __attribute__((noinline)) int next(int x) { return x + 1; }
    float expf(float x) { return x + 100; }  // A C library's name means nothing here.
    kernel void inner(global int* out, int x) { out[get_global_id(0)] += twice(x); }
    kernel void outer(global int* out) { inner(out, next(expf(get_global_id(0)))); })");
  std::vector<int> out(2);
  runner.run("outer", make_line(2), {out});
  runner.run("inner", make_line(2), {out, 500});
  EXPECT_THAT(out, ElementsAre(1202, 1204));
}

// Inlined, the leaf would be there 65,536 times for each call of the root.
TEST_P(LanguageTest, DeepTreesOfCallsCompile) {
  const std::string source = R"(
    constant uint table[4] = {3, 5, 7, 11};
    #define FUNCTION(name) uint2 name(uint2 v, uint* state, local uint* shared, global uint* calls)
    FUNCTION(f0) {
      ++*calls;
      state[v.x % 4] += table[v.y % 4] + *shared;
      return (uint2)(v.y + state[v.y % 4], v.x * 3 + (uint)((v.y % 64) * 0.5f + 1));
    }
    #define LEVEL(name, f) FUNCTION(name) {             \
      v = f(f(v, state, shared, calls), state, shared, calls); \
      return f(f(v, state, shared, calls), state, shared, calls); }
    LEVEL(f1, f0) LEVEL(f2, f1) LEVEL(f3, f2) LEVEL(f4, f3)
    LEVEL(f5, f4) LEVEL(f6, f5) LEVEL(f7, f6) LEVEL(f8, f7)
    uint2 root(uint2 v, local uint* shared, global uint* calls) {
      uint state[4] = {0};
      shared[get_local_id(0)] = v.x;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (v.x % 3 != 0) v = f8(v, state, shared + (get_local_id(0) ^ 1), calls + get_global_id(0));
      barrier(CLK_LOCAL_MEM_FENCE);
      return v;
    }
    kernel void k(global uint* out, global uint* calls) {
      local uint shared[20];
      const uint i = get_global_id(0);
      out[i] = root((uint2)(i, 1), shared, calls).x + sub_group_any(i > 99);
    })";
  constexpr uint32_t items = 40;
  constexpr uint32_t leaves = 1 << 16;
  std::vector<uint32_t> out(items);
  std::vector<uint32_t> calls(items);
  KernelRunner(device(), source).run("k", make_line(items, 20), {out, calls});
  for (uint32_t item = 0; item < items; ++item) {
    constexpr std::array<uint32_t, 4> table{3, 5, 7, 11};
    std::array<uint32_t, 4> state{};
    uint32_t x = item;
    uint32_t y = 1;
    const uint32_t count = item % 3 != 0 ? leaves : 0;
    for (uint32_t leaf = 0; leaf < count; ++leaf) {
      state[x % 4] += table[y % 4] + (item ^ 1);
      std::tie(x, y) = std::pair(y + state[y % 4], x * 3 + y % 64 / 2 + 1);
    }
    EXPECT_EQ(calls[item], count) << item;
    EXPECT_EQ(out[item], x) << item;
  }
}

TEST_P(LanguageTest, DividingByZeroHarmsNothingAroundIt) {
  KernelRunner runner(device(), R"(
    kernel void k(global int* out, int divisor) {
      const int zero = 0;
      int local_zero = zero;
      if (get_global_id(0) == 0) { out[2] = out[2] / divisor + out[3] % local_zero; out[0] = 1; }
      else if (1 / 0 + out[3] == 5) out[2] = out[1] = 2;
      else out[1] = 2;
    })");
  for (const bool constant : {false, true}) {
    if (constant) runner.facts.constants = {{1, 0}};
    std::vector<int> out(4);
    runner.run("k", make_line(2), {out, 0});
    EXPECT_EQ(out[0], 1);
    EXPECT_EQ(out[1], 2);
  }
}

TEST_P(LanguageTest, NegativeAndNarrowArgumentsBecomeConstants) {
  KernelRunner runner(device(),
                      "kernel void k(global long* out, char a, uint b) { *out = a * (long)b; }");
  runner.facts.constants = {{1, 0xfe}, {2, 0xffffffff}};
  std::vector<int64_t> out(1);
  runner.run("k", make_line(1), {out, int8_t{-2}, UINT32_MAX});
  EXPECT_EQ(out[0], -2 * int64_t{UINT32_MAX});
}

TEST_P(LanguageTest, TypesMayBePunned) {
  std::vector<float> out{0, 0};
  KernelRunner(device(), R"(
    kernel void k(global float* out, int index) {
      out[0] = 1;
      ((global int*)out)[index] = 0x40000000;
      out[1] = out[0];
    })")
      .run("k", make_line(1), {out, 0});
  EXPECT_THAT(out, ElementsAre(2, 2));
}

TEST_P(LanguageTest, TheLowBitsOfAFloatingPointResultAreStoredAsTheyAre) {
  std::vector<int32_t> word(1);
  std::vector<int16_t> half_word(1);
  KernelRunner(device(), R"(
    kernel void k(global int* word, global short* half_word, double d, float f) {
      *word = as_long(d + d); *half_word = as_int(f + f);
    })")
      .run("k", make_line(1), {word, half_word, 1 + 0x5p-52, 1 + 0x7p-23F});
  EXPECT_EQ(word[0], 5);
  EXPECT_EQ(half_word[0], 7);
}

TEST_P(LanguageTest, ContractionFollowsThePragma) {
  std::vector<float> values{1 + 0x1p-12F, 1 + 0x1p-11F};
  KernelRunner(device(), R"(
    #pragma OPENCL FP_CONTRACT OFF
    kernel void k(global float* v) { v[0] = v[0] * v[0] - v[1]; })")
      .run("k", make_line(1), {values});
  EXPECT_EQ(values[0], 0);  // Fused, it would be 2^-24.
}

PLAIT_ON_EVERY_DEVICE(LanguageTest);

}  // namespace
}  // namespace plait::test
