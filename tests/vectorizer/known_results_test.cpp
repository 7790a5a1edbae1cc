// Kernels at the edges of what the vectorizer does, against results computed on the host.
#include <numeric>

#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "vectorizer/widths.hpp"

namespace plait::test {
namespace {

using Ints = std::vector<int32_t>;

Ints counting(size_t size) {
  Ints values(size);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

class KnownResults : public DeviceTest {
 protected:
  // Runs `kernel void k(global const int* in, global int* out, int n)` with in[i] = i, in the first
  // variant and in a specialized one.
  void expect(const std::string& body, const Grid& grid, int n,
              const std::function<int(int)>& result) {
    const size_t items = volume(grid.global_size);
    Ints expected = counting(items);
    std::ranges::transform(expected, expected.begin(), result);
    KernelRunner runner(device(), R"(
      kernel void k(global const int* in, global int* out, int n) {
        const int id = get_global_id(1) * get_global_size(0) + get_global_id(0);
        const int lid = get_local_id(1) * get_local_size(0) + get_local_id(0);)" +
                                      body + "}");
    for (const LaunchFacts& facts : {LaunchFacts{.small = true}, facts_of(grid)}) {
      const Ints in = counting(items * 16);
      Ints out(items, -1);
      runner.facts = facts;
      runner.run("k", grid, {in, out, n});
      EXPECT_THAT(out, testing::ElementsAreArray(expected));
    }
  }
};

TEST_P(KnownResults, AnIndexThatWrapsInALaneThatIsOff) {
  expect("uint i = id; if (i > 0) out[i] = in[i - 1];", make_line(70, 35), 0,
         [](int id) { return id - 1; });
}

// More counters than a thread's table holds, and others that a kernel reads or updates in two ways.
TEST_P(KnownResults, AtomicsThatAThreadMayCombine) {
  constexpr int items = 50'001;
  constexpr int bins = 9001;
  KernelRunner runner(device(), R"(
    kernel void k(global int* counts, global long* least, global int* mixed, global int* seen,
                  global int* own) {
      const int id = get_global_id(0);
      if (id % 3 != 0) atomic_sub(counts + id * 7 % 9001, id);
      atomic_sub(counts, 1);
      atom_min(least + id % 2, (long)-id << 32);
      atomic_or(mixed + id, 6);
      atomic_and(mixed + id, 3);
      atomic_inc(seen + id);
      own[id] = ((volatile global int*)seen)[id];
    })");
  Ints expected(bins);
  for (int id = 0; id < items; ++id) expected[id * 7 % bins] -= id % 3 != 0 ? id : 0;
  expected[0] -= items;
  Ints counts(bins), mixed(items), seen(items), own(items);
  std::vector<int64_t> least(2);
  runner.facts = facts_of(make_line(items, 1));
  runner.run("k", make_line(items, 1), {counts, least, mixed, seen, own});
  EXPECT_EQ(counts, expected);
  EXPECT_THAT(least, testing::ElementsAre(-50'000 * (1L << 32), -49'999 * (1L << 32)));
  EXPECT_THAT(mixed, testing::Each(2));
  EXPECT_THAT(own, testing::Each(1));
}

// Against the same loops on the host. Rows are ragged or equal, and end within a tile.
TEST_P(KnownResults, LongRowsThatEachLaneReadsAndWrites) {
  constexpr int rows = 37;
  constexpr int pitch = 70;
  KernelRunner runner(device(), R"(
    kernel void k(global const int* in, global int* out, global long* back, int n, int ragged) {
      const int row = get_global_id(0) * 70, end = n - get_global_id(0) * ragged;
      for (int k = 1; k < end; ++k) out[row + k] = out[row + k - 1] ^ (out[row + k + 1] + in[row + k]);
      long sum = 0;
      for (int k = end - 1; k >= 0; --k) back[row + k] += sum = sum * 3 % 1001 + in[row + k];
    })");
  runner.facts = facts_of(make_line(rows, 1));
  for (const auto [n, ragged] : {std::pair(69, 0), {69, 2}, {32, 0}, {3, 0}}) {
    const Ints in = counting(rows * pitch);
    Ints out = in, expected = in;
    std::vector<int64_t> back(in.size(), 5), expected_back = back;
    for (int row = 0, end = n; row < rows * pitch; row += pitch, end -= ragged) {
      for (int k = row + 1; k < row + end; ++k)
        expected[k] = expected[k - 1] ^ (expected[k + 1] + k);
      for (int64_t k = row + end - 1, sum = 0; k >= row; --k)
        expected_back[k] += sum = sum * 3 % 1001 + k;
    }
    runner.run("k", make_line(rows, 1), {in, out, back, n, ragged});
    EXPECT_EQ(out, expected);
    EXPECT_EQ(back, expected_back);
  }
}

TEST_P(KnownResults, MembersOfARecordThatDependOnEachOther) {
  constexpr int records = 37;
  KernelRunner runner(device(), R"(
    kernel void k(global int* all, int n) {
      global int* it = all + get_global_id(0) * 6;
      it[0] += it[1]; it[1] = it[n] * 2; it[2] = it[3]; it[4] += it[2]; it[3] = it[n + 4]; it[5]++;
    })");
  Ints all = counting(records * 6), expected = all;
  for (int* it = expected.data(); it != expected.data() + all.size(); it += 6) {
    it[0] += it[1], it[1] = it[0] * 2, it[2] = it[3], it[4] += it[2], it[3] = it[4], it[5]++;
  }
  runner.run("k", make_line(records, 1), {all, 0});
  EXPECT_EQ(all, expected);
}

TEST_P(KnownResults, DivisionByOneValueForAllLanes) {
  // The nearest double to 1/49 is too small.
  expect("out[id] = in[id] * 49 / n;", make_line(70, 35), 49, [](int id) { return id; });
  for (const int n : {3, 49, -7, 65'537, INT32_MAX}) {
    const auto near_multiple = [=](int id) {
      return INT32_MAX / n * n - id / 2 * (id % 2 != 0 ? 1 : std::abs(n) % 100);
    };
    expect(
        "int x = INT_MAX / n * n - id / 2 * (id % 2 ? 1 : (int)abs(n) % 100);"
        "out[id] = x / n ^ -x % n ^ (2u * x) / (uint)n;",
        make_line(70, 35), n, [=](int id) {
          const int x = near_multiple(id);
          return x / n ^ -x % n ^ static_cast<int>(2U * x / n);
        });
  }
}

TEST_P(KnownResults, ManyBarriersThatOnlySomeLaunchesReach) {
  const std::string steps = R"(
    local int ring[16]; int x = id;
    #define STEP(i) if (n >> i & 1) { ring[lid] = x; barrier(CLK_LOCAL_MEM_FENCE); \
                                      x = ring[(lid + 1) % 16]; barrier(CLK_LOCAL_MEM_FENCE); }
    STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8)
    out[id] = x;)";
  for (const char* start : {"", "if (in[id] < 0) return;"}) {
    expect(start + steps, make_line(32, 16), 0b1'0100'0011,
           [](int id) { return id / 16 * 16 + (id + 4) % 16; });
  }
}

// Large enough to bypass the caches, where the output is aligned and where it is not.
TEST_P(KnownResults, AnOutputOfManyMegabytes) {
  constexpr int items = (17 << 20) + 5;
  KernelRunner runner(
      device(),
      "kernel void k(global int* out, int n) { out[get_global_id(0) + n] = get_global_id(0); }");
  runner.facts = {.small = true, .disjoint_buffers = true};
  const Ints expected = counting(items);
  for (const int shift : {0, 1}) {
    Ints out(items + 1);
    runner.run("k", make_line(items, 1), {out, shift});
    EXPECT_TRUE(std::equal(expected.begin(), expected.end(), out.begin() + shift));
  }
}

TEST_P(KnownResults, LanesThatLoadNearEachOther) {
  for (const int n : {0, 3, 10, 19, 22, 30, 50}) {
    expect("out[id] = in[(int)(id * (n * 0.1f) + 0.05f)] + 1000 * in[id ^ n] - in[max(id - n, 0)];",
           make_line(96, 32), n,
           [=](int id) { return id * n / 10 + 1000 * (id ^ n) - std::max(id - n, 0); });
  }
}

TEST_P(KnownResults, ConditionsThatChangeOrWrapWithinAVector) {
  for (const int n : {-3, 0, 5, 16, 47, INT32_MAX - 20}) {
    expect(R"(uint at = (uint)id + n;
              if ((int)at > 2 && at != 40 || 50 - id < n && id != 0) out[id] = in[id]; else if (at < 60) out[id] = -in[id + 2];)",
           make_line(96, 32), n, [=](int id) {
             const uint32_t at = static_cast<uint32_t>(id) + n;
             if ((static_cast<int>(at) > 2 && at != 40) || (50 - id < n && id != 0)) return id;
             return at < 60 ? -id - 2 : -1;
           });
  }
}

TEST_P(KnownResults, ALoadOfWhatAStoreOfAnotherSizeWrote) {
  constexpr int n = 20;
  KernelRunner runner(device(), R"(
    kernel void k(global uint* out, global uint* all, int n) {
      global uint* words = all + get_global_id(0) * n;
      ((global uchar*)words)[7] = 1;
      uint x = words[0];
      ((global uchar*)words)[8] = x;
      uint y = words[1], sum = x;
      for (int k = 0; k < n; ++k) sum = sum * sum * 3 + y + (sum >> 3);
      out[get_global_id(0)] = sum;
    })");
  uint32_t sum = 0;
  for (int k = 0; k < n; ++k) sum = sum * sum * 3 + (1U << 24) + (sum >> 3);
  std::vector<uint32_t> out(64), all(out.size() * n);
  runner.run("k", make_line(out.size()), {out, all, n});
  EXPECT_THAT(out, testing::Each(sum));
}

TEST_P(KnownResults, ARowThatAllLanesOfANarrowVectorShare) {
  KernelRunner runner(device(), R"(
    kernel void k(global double* out, global const double* rows, int n) {
      double sum = get_local_id(0);
      for (int k = 0; k < n; ++k) sum = sum * 0.5 + rows[(int)(get_global_id(0) / 4) * n + k];
      out[get_global_id(0)] = sum;
    })");
  const std::vector<double> rows(16 * 80, 3);
  std::vector<double> out(64);
  runner.facts = facts_of(make_line(out.size(), 4));
  runner.run("k", make_line(out.size(), 4), {out, rows, 80});
  EXPECT_THAT(out, testing::Each(6));
}

TEST_P(KnownResults, BarriersThatNeverRunLeaveASubGroupWhole) {
  expect(R"(
            #define STEP(i) if (n >> i & 1) barrier(CLK_GLOBAL_MEM_FENCE); out[id] = out[id] * 3 + 1;
            if (in[id] & 1) { STEP(0) STEP(1) STEP(2) STEP(3) }
            out[id] = sub_group_reduce_add(out[id]) + 21 * get_sub_group_size();)",
         make_line(64, 64), 0, [](int) { return 0; });
}

TEST_P(KnownResults, RowsThatEachLaneWalksInBothDirections) {
  for (const int n : {0, 3, 4, 15}) {
    expect(R"(int sum = 0;
              if (id % 5 != 1) for (int k = 0; k < n; ++k) sum = 2 * sum + in[id * n + k] - in[id * 16 + 15 - k];
              out[id] = sum;)",
           make_line(70, 35), n, [&](int id) {
             int sum = 0;
             for (int k = 0; k < n && id % 5 != 1; ++k) sum = 2 * sum + id * (n - 16) + 2 * k - 15;
             return sum;
           });
  }
}

TEST_P(KnownResults, NeighbouringLoadsInAnyOrderSeeAStoreBetweenThem) {
  expect(R"(const global int* row = in + 16 * (id ^ 5);
            global uchar* own = (global uchar*)(out + (id ^ 5));
            const int sum = row[2] + 2 * row[0] + 3 * row[3] + 4 * row[1] + 5 * row[5] + own[0];
            *(global short*)own = n;
            out[id ^ 5] = sum + own[1];)",
         make_line(64, 64), 0x300, [](int id) { return 15 * 16 * id + 40 + 255 + 3; });
}

TEST_P(KnownResults, ANarrowIndexThatWrapsInLanesThatAreOn) {
  expect("out[id] = in[(uchar)(id + n)];", make_line(64, 64), 250,
         [](int id) { return (id + 250) % 256; });
}

TEST_P(KnownResults, ANarrowingStoreByOneLaneLeavesItsNeighbour) {
  expect("if (get_local_id(0) % 16 == 0) ((global short*)out)[id] = in[id] * in[id] >> 3;",
         make_line(16, 16), 0, [](int id) { return id == 0 ? ~0xffff : -1; });
}

TEST_P(KnownResults, ValuesLeaveALoopInEachLanesOwnIteration) {
  expect("int k = 0; while (in[k] * n < id) ++k; out[id] = k;", make_line(50, 25), 3,
         [](int id) { return (id + 2) / 3; });
}

TEST_P(KnownResults, LanesThatEnterALoopInDifferentPlaces) {
  expect(R"(
    int sum = 0, turns = 0;
    if (in[id] & 1) goto inside;
    again: sum = sum * 3 + 1;
    inside: sum += in[n];
    if (++turns < 3) goto again;
    out[id] = sum;)",
         make_line(40, 20), 2, [](int id) { return id % 2 == 1 ? 30 : 39; });
}

TEST_P(KnownResults, TreeReduction) {
  expect(R"(
    local int sums[128];
    sums[lid] = in[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
      if (lid < step) sums[lid] += sums[lid + step];
      barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[id] = sums[0];)",
         make_line(384, 128), 0, [](int id) { return id / 128 * 128 * 128 + 127 * 64; });
}

TEST_P(KnownResults, TransposeThroughLocalMemory) {
  expect(R"(
    local int tile[8][8];
    tile[get_local_id(1)][get_local_id(0)] = in[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = tile[get_local_id(0)][get_local_id(1)];)",
         make_grid({8, 16, 1}, {8, 8, 1}), 0,
         [](int id) { return id / 64 * 64 + id % 8 * 8 + id / 8 % 8; });
}

TEST_P(KnownResults, WorkItemsThatReturnBeforeABarrier) {
  expect(R"(
    local int seen[64];
    if (id >= n) return;
    seen[lid] = in[id];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[id] = seen[0] + lid;)",
         make_line(128, 64), 70, [](int id) { return id < 70 ? id : -1; });
}

TEST_P(KnownResults, PrivateArraysLastAcrossBarriers) {
  expect(R"(
    int own[100];
    for (int k = 0; k < n; ++k) { own[k] = in[id] + k; barrier(CLK_LOCAL_MEM_FENCE); }
    out[id] = own[lid % n];)",
         make_line(60, 30), 7, [](int id) { return id + id % 30 % 7; });
}

TEST_P(KnownResults, APointerToEitherOfTwoPrivateArrays) {
  expect(R"(
    int a[9], b[9];
    for (int k = 0; k < n; ++k) { a[k] = id + k; b[k] = id - k; }
    int* chosen = id & 1 ? a : b;
    out[id] = chosen[id % n];)",
         make_line(40, 20), 9, [](int id) { return id % 2 == 1 ? id + id % 9 : id - id % 9; });
}

TEST_P(KnownResults, RowsAlongTheFirstAxis) {
  expect(R"(
    const int i = get_global_id(0), j = get_global_id(1), columns = get_global_size(1);
    int sum = 0;
    for (int k = 0; k < n; ++k) sum += in[i * n + k] * in[k * columns + j];
    out[i * columns + j] = sum;)",
         make_grid({10, 37, 1}, {5, 1, 1}), 3, [](int at) {
           int sum = 0;
           for (int k = 0; k < 3; ++k) sum += (at / 37 * 3 + k) * (k * 37 + at % 37);
           return sum;
         });
}

TEST_P(KnownResults, DivisionByZeroInLanesThatAreOffOrOn) {
  expect(
      "int q = in[id] / (id % 3) + INT_MIN / (n - id % 2); out[id] = id % 3 ? id / (id % 3) : q & "
      "0;",
      make_line(40, 20), 0, [](int id) { return id % 3 != 0 ? id / (id % 3) : 0; });
}

TEST_P(KnownResults, TinyGroupsKeepTheirIds) {
  expect("out[id] = lid + 10 * get_group_id(0) + 10000 * get_group_id(1) + get_num_groups(0);",
         make_grid({300, 6, 1}, {3, 2, 1}), 0, [](int id) {
           const int x = id % 300;
           const int y = id / 300;
           return y % 2 * 3 + x % 3 + 10 * (x / 3) + 10000 * (y / 2) + 100;
         });
}

TEST_P(KnownResults, CombinedAtomicsGiveEachLaneItsOwnTicket) {
  Ints next(1);
  Ints tickets(1000, -1);
  KernelRunner(device(), R"(
    kernel void k(global int* next, global int* tickets) {
      if (get_global_id(0) % 4 != 0) tickets[get_global_id(0)] = atomic_add(next, 2) / 2;
    })")
      .run("k", make_line(1000, 100), {next, tickets});
  std::ranges::sort(tickets);
  EXPECT_EQ(next[0], 1500);
  EXPECT_EQ(Ints(tickets.begin() + 250, tickets.end()), counting(750));
}

TEST_P(KnownResults, ASpinLockDoesNotWaitOnItsOwnVector) {
  Ints state(2);
  KernelRunner(device(), R"(
    kernel void k(volatile global int* state) {
      while (atomic_cmpxchg(state, 0, 1) != 0) {}
      atomic_inc(state + 1);
      atomic_xchg(state, 0);
    })")
      .run("k", make_line(64, 32), {state});
  EXPECT_EQ(state[1], 64);
}

TEST_P(KnownResults, AStructArgumentIsEachWorkItemsOwn) {
  Ints out(40);
  KernelRunner(device(), R"(
    typedef struct { int at[4]; } Four;
    kernel void k(global int* out, Four four) {
      const int id = get_global_id(0);
      four.at[id % 4] += id;
      out[id] = four.at[0] + four.at[1] + four.at[2] + four.at[3];
    })")
      .run("k", make_line(40, 20), {out, std::array{1, 2, 3, -6}});
  EXPECT_EQ(out, counting(40));
}

INSTANTIATE_TEST_SUITE_P(On, KnownResults, testing::ValuesIn(devices_and_widths()),
                         testing::PrintToStringParamName());

TEST(PrivateMemory, BeyondTheLimitIsRefused) {
  KernelRunner runner(*test_devices().front().device, R"(
    kernel void k(global int* out) {
      int own[1 << 20];
      own[out[0]] = 1;
      barrier(CLK_GLOBAL_MEM_FENCE);
      out[0] = own[out[1]];
    })");
  Ints out(2);
  EXPECT_THAT([&] { runner.run("k", make_line(1024, 1024), {out}); },
              fails_with(ErrorKind::OutOfResources, "private memory"));
}

}  // namespace
}  // namespace plait::test
