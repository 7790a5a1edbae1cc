// What sub-groups and work-groups compute together, against closed forms.
#include <fmt/format.h>

#include "kernels/feature_test.hpp"

namespace plait::test {
namespace {

using CollectiveTest = FeatureTest;
PLAIT_ON_EVERY_DEVICE(CollectiveTest);

const std::string positions = R"(
    const int items = get_local_size(0) * get_local_size(1), id = get_local_linear_id() + zero;
    const int most = get_max_sub_group_size(), size = get_sub_group_size();
    const int lane = get_sub_group_local_id(), first = id - lane;)";

TEST_P(CollectiveTest, WorkGroups) {
  for (const Grid& grid :
       {make_line(3, 1), make_line(512, 256), make_grid({14, 22, 1}, {7, 11, 1})}) {
    expect_checks(positions + R"(
      CHECK(work_group_reduce_add(id) == items * (items - 1) / 2);
      CHECK(work_group_scan_inclusive_add((double)id) == id * (id + 1) / 2);
      CHECK(work_group_scan_exclusive_add(1ul << 40) == (ulong)id << 40);
      CHECK(work_group_reduce_max((half)id) == items - 1);
      CHECK(work_group_scan_exclusive_min(-(float)id) == (id == 0 ? INFINITY : 1 - id));
      CHECK(work_group_broadcast(id, get_local_size(0) - 1, get_local_size(1) - 1) == items - 1);
      for (int turn = 0; turn < 3 + zero; ++turn) {
        CHECK(work_group_any(id == turn) == (turn < items));
        CHECK(work_group_all(id != turn) == (turn >= items));
      })",
                  grid);
  }
}

TEST_P(CollectiveTest, SubGroupsOfEverySizeWithAShortLastOne) {
  for (const int required : {0, 8, 16, 32}) {
    expect_checks(positions + fmt::format("CHECK({0} == 0 || most == {0});", required) + R"(
      CHECK(size == min(most, items - first) && get_sub_group_id() == id / most);
      CHECK(get_num_sub_groups() == (items + most - 1) / most);
      CHECK(sub_group_reduce_add(lane) == size * (size - 1) / 2);
      CHECK(sub_group_scan_exclusive_max((char)lane) == (lane == 0 ? CHAR_MIN : lane - 1));
      CHECK(sub_group_broadcast((long2)(1, id), size - 1).y == first + size - 1);
      CHECK(sub_group_all(id < 40) == (first + size <= 40));
      CHECK(sub_group_ballot(id % 2).x == (0xAAAAAAAAu & UINT_MAX >> (32 - size)));
      CHECK(sub_group_non_uniform_scan_inclusive_logical_xor(id + 1) == (lane % 2 == 0));
      CHECK(sub_group_clustered_reduce_logical_or(id == 5, 4) == (id / 4 == 1));
      CHECK(sub_group_clustered_rotate((half)id, 1, 2) == (id ^ 1));
      if (lane % 3 == 1) {
        CHECK(sub_group_non_uniform_reduce_add(1.0f) == (size + 1) / 3);
        CHECK(sub_group_broadcast_first(id) == first + 1);
      }
      CHECK(work_group_reduce_min(-id) == 1 - items);
    )",
                  make_grid({14, 20, 1}, {7, 10, 1}),
                  required != 0
                      ? fmt::format("__attribute__((intel_reqd_sub_group_size({})))", required)
                      : "");
  }
}

TEST_P(CollectiveTest, ASubGroupMeetsAgainAfterWaysOutThatNobodyTakes) {
  expect_checks(positions + R"(
    int turns = 0;
    do {
      if (failures[turns % 2] == 2) return;
    } while (++turns <= lane % 4);
    CHECK(sub_group_reduce_add(turns) == size / 4 * 10);
    for (int round = 0; round < 2 + zero; ++round) {
      for (turns = 0; turns < lane % 4; ++turns) {
        if (failures[turns] == 2) goto end;
      }
      CHECK(sub_group_reduce_add(turns) == size / 4 * 6);
      if (lane % 2 == 0 || failures[lane % 4 - 1] == 1 + zero && lane % 4 == 1) {
        CHECK(sub_group_non_uniform_reduce_add(1) == size / 4 * 3);
      }
    }
    end:;
  )",
                make_line(80, 40));
}

TEST_P(CollectiveTest, IntelsShufflesAndBlocks) {
  KernelRunner runner = build(R"(
    __attribute__((intel_reqd_sub_group_size(8)))
    kernel void k(global const uint* in, global uint* out) {
      const size_t start = get_global_id(0) / 8 * 8;
      const uint2 x = intel_sub_group_block_read2(in + 2 * start);
      intel_sub_group_block_write4(out + 4 * start, (uint4)(
          intel_sub_group_shuffle_down(x.x, x.y, 3), intel_sub_group_shuffle_up(x.x, x.y, 3),
          intel_sub_group_shuffle_xor(x, 5).y, intel_sub_group_shuffle((double)x.x, 6)));
    })",
                              "-cl-std=CL1.2");
  std::vector<uint32_t> in(128);
  std::iota(in.begin(), in.end(), 0);
  std::vector<uint32_t> out(256);
  runner.run("k", make_line(64, 32), {in, out});
  for (uint32_t at = 0; at < out.size(); ++at) {
    const uint32_t lane = at % 8;
    const std::array wanted{lane + 3, lane + 5, 8 + (lane ^ 5), 6U};
    ASSERT_EQ(out[at], at / 32 * 16 + wanted[at / 8 % 4]) << at;
  }
}

TEST_P(CollectiveTest, IntelsShufflesTakeHalvesAndOnAGpuImplyEightLanes) {
  KernelRunner runner = build(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(global int* out) {
      out[get_global_id(0)] = intel_sub_group_shuffle((half4)get_global_id(0), 3).w;
    })");
  std::vector<int> out(64);
  runner.run("k", make_line(64, 64), {out});
  const int size = device().info().kind == DeviceKind::Cpu ? 16 : 8;
  for (int at = 0; at < 64; ++at) ASSERT_EQ(out[at], at / size * size + 3);
}

}  // namespace
}  // namespace plait::test
