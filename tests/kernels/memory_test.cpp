// Local and constant memory, barriers, vector loads and asynchronous copies.
#include <numeric>

#include <gmock/gmock.h>

#include "support/kernel_runner.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;
using MemoryTest = DeviceTest;

std::vector<int> ramp(size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

TEST_P(MemoryTest, NoValueIsForwardedAcrossABarrier) {
  KernelRunner runner(device(), R"(
    int exchange(local int* restrict cells, int id) {
      cells[id] = -1;
      barrier(CLK_LOCAL_MEM_FENCE);
      cells[id ^ 1] = id;
      barrier(CLK_LOCAL_MEM_FENCE);
      return cells[id];
    }
    kernel void k(global int* restrict out, local int* restrict dynamic) {
      local int fixed[4], one;
      const int id = get_local_id(0);
      if (id == 2) one = 1000;
      out[id] = -1;
      barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
      out[id ^ 1] = id;
      barrier(CLK_GLOBAL_MEM_FENCE);
      out[id + 4] = one + 100 * out[id] + 10 * exchange(fixed, id) + exchange(dynamic, id);
    })");
  for (const bool disjoint : {false, true}) {
    runner.facts.disjoint_buffers = disjoint;
    std::vector<int> out(8);
    runner.run("k", make_line(4, 4), {out, LocalBytes{16}});
    EXPECT_THAT(out, ElementsAre(1, 0, 3, 2, 1111, 1000, 1333, 1222));
  }
}

TEST_P(MemoryTest, LocalArgumentsDoNotOverlap) {
  std::vector<int> out(3);
  KernelRunner(device(), R"(
    kernel void k(global int* out, local char* a, local int4* b) {
      const int id = get_local_id(0);
      a[id] = id + 1;
      b[id] = 10 * id;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[id] = (id == 0 ? a : (local char*)b)[id == 0 ? 2 : 16 * id];
    })")
      .run("k", make_line(3, 3), {out, LocalBytes{3}, LocalBytes{48}});
  EXPECT_THAT(out, ElementsAre(3, 10, 20));
}

TEST_P(MemoryTest, ConstantTablesMixWithConstantArguments) {
  std::vector<int> out(4);
  const std::vector<int> given{7, 8};
  KernelRunner(device(), R"(
    constant int primes[] = {2, 3, 5};
    typedef struct { constant int* values; int offset; } View;
    constant View views[] = {{primes, 0}, {primes + 1, 1}};
    kernel void k(global int* out, constant int* given) {
      const int id = get_global_id(0);
      const View view = views[id & 1];
      const int copy[] = {100, 200, 300, 400, 500};
      out[id] = (id < 2 ? view.values : given)[view.offset] + copy[id];
    })")
      .run("k", make_line(4), {out, given});
  EXPECT_THAT(out, ElementsAre(102, 205, 307, 408));
}

TEST_P(MemoryTest, VectorLoadsAndStoresNeedOnlyScalarAlignment) {
  for (const int width : {2, 3, 4, 8, 16}) {
    const std::vector<int> in = ramp(1 + 32 * width);
    std::vector<int> out(in.size());
    KernelRunner(device(), R"(
      kernel void k(global int* out, constant int* in) {
        local int shared[1 + 32 * 16];
        int own[17];
        const size_t id = get_global_id(0);
        STORE(LOAD(id, in + 1), id, shared + 1);
        STORE(LOAD(id, shared + 1), 0, own + 1);
        STORE(LOAD(0, own + 1), id, out + 1);
      })",
                 "-DLOAD=vload" + std::to_string(width) + " -DSTORE=vstore" + std::to_string(width))
        .run("k", make_line(32, 32), {out, in});
    EXPECT_EQ(out, in) << width;
  }
}

TEST_P(MemoryTest, AsynchronousCopies) {
  const std::vector<int> in = ramp(400);
  std::vector<int> out(400, -1);
  KernelRunner(device(), R"(
    kernel void k(global int* out, global const int* in) {
      local int tile[100];
      const size_t group = get_group_id(0);
      prefetch(in, 400);
      event_t events[2];
      for (int part = 0; part < 2 + in[0]; ++part) {
        events[part] =
            async_work_group_strided_copy(tile + 50 * part, in + group + 200 * part, 50, 4, 0);
      }
      wait_group_events(2, events);
      event_t done = async_work_group_copy(out + 100 * group, tile, 100, 0);
      wait_group_events(1, &done);
    })")
      .run("k", make_grid({16, 3, 2}, {4, 3, 2}), {out, in});
  for (int i = 0; i < 400; ++i) ASSERT_EQ(out[i], i / 100 + i % 100 * 4) << i;
}

PLAIT_ON_EVERY_DEVICE(MemoryTest);

}  // namespace
}  // namespace plait::test
