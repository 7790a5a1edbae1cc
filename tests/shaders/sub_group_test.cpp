#include <bit>
#include <numeric>

#include "shaders/shader_test.hpp"

namespace plait::test {
namespace {

// What the host knows of one work-item.
struct Item {
  uint32_t lane = 0;
  uint32_t size = 0;
  std::map<uint32_t, uint32_t> present;  // The value `x` of each lane that takes part.

  uint32_t x() const { return present.at(lane); }

  template <typename Combine>
  uint32_t fold(uint32_t result, Combine combine, uint32_t from = 0, uint32_t to = 32) const {
    for (const auto [other, value] : present) {
      if (other >= from && other < to) result = combine(result, value);
    }
    return result;
  }
  uint32_t sum(uint32_t from = 0, uint32_t to = 32) const { return fold(0, std::plus(), from, to); }

  uint32_t odd_lanes() const {
    uint32_t lanes = 0;
    for (const auto [other, value] : present) lanes |= value % 2 << other;
    return lanes;
  }
};

struct Check {
  const char* expression;
  uint32_t (*expected)(const Item&);
};

#define CHECK(expression, expected) \
  {expression, [](const Item& it) -> uint32_t { return expected; }}

uint32_t larger(uint32_t a, uint32_t b) {
  return std::max(a, b);
}

const std::vector<Check> among_any{
    CHECK("gl_SubgroupSize * 100 + gl_SubgroupInvocationID", it.size * 100 + it.lane),
    CHECK("subgroupAdd(x)", it.sum()),
    CHECK("subgroupInclusiveAdd(x)", it.sum(0, it.lane + 1)),
    CHECK("subgroupExclusiveAdd(x)", it.sum(0, it.lane)),
    CHECK("subgroupClusteredAdd(x, 4)", it.sum(it.lane & ~3U, (it.lane & ~3U) + 4)),
    CHECK("subgroupAdd(vec2(x, 0)).x", it.sum()),
    CHECK("subgroupAdd(uint64_t(x) << 28) >> 28", it.sum()),
    CHECK("subgroupMul(x | 1)", it.fold(1, [](uint32_t a, uint32_t b) { return a * (b | 1); })),
    CHECK("subgroupMax(double(x))", it.fold(0, larger)),
    CHECK("-subgroupMin(-int(x))", it.fold(0, larger)),
    CHECK("subgroupExclusiveMax(x)", it.fold(0, larger, 0, it.lane)),
    CHECK("subgroupXor(x)", it.fold(0, std::bit_xor())),
    CHECK("subgroupOr(x) + subgroupAnd(x | 6)",
          it.fold(0, std::bit_or()) + (it.fold(~0U, std::bit_and()) | 6)),
    CHECK("subgroupElect()", it.lane == it.present.begin()->first),
    CHECK("subgroupBroadcastFirst(float16_t(x))", it.present.begin()->second),
    CHECK("subgroupAny(x > 97)", it.fold(0, larger) > 97),
    CHECK("subgroupAll(x < 97)", it.fold(0, larger) < 97),
    CHECK("subgroupAllEqual(x > 200) && !subgroupAllEqual(vec2(1, x))", it.present.size() > 1),
    CHECK("subgroupBallot(x % 2 == 1).x", it.odd_lanes()),
    CHECK("subgroupBallotBitCount(subgroupBallot(true))", it.present.size()),
    CHECK("subgroupBallotExclusiveBitCount(subgroupBallot(x % 2 == 1))",
          std::popcount(it.odd_lanes() & ((1U << it.lane) - 1))),
    CHECK("subgroupBallotFindLSB(subgroupBallot(true))", it.present.begin()->first),
    CHECK("subgroupBallotFindMSB(subgroupBallot(true))", it.present.rbegin()->first),
    CHECK("subgroupInverseBallot(uvec4(0x55555555))", it.lane % 2 == 0),
    CHECK("gl_SubgroupLeMask.x + gl_SubgroupEqMask.x", (3U << it.lane) - 1)};

const std::vector<Check> among_all{
    CHECK("subgroupBroadcast(x, 5)", it.present.at(5)),
    CHECK("subgroupShuffle(x, x % 16)", it.present.at(it.x() % 16)),
    CHECK("subgroupShuffleXor(double(x), 9)", it.present.at(it.lane ^ 9)),
    CHECK("subgroupShuffleUp(x, 2) * uint(gl_SubgroupInvocationID >= 2)",
          it.lane >= 2 ? it.present.at(it.lane - 2) : 0),
    CHECK("subgroupShuffleDown(x, 3) * uint(gl_SubgroupInvocationID < 13)",
          it.lane < 13 ? it.present.at(it.lane + 3) : 0),
    CHECK("subgroupQuadBroadcast(x, 2)", it.present.at((it.lane & ~3U) + 2)),
    CHECK("subgroupQuadSwapDiagonal(x)", it.present.at(it.lane ^ 3))};

constexpr const char* extensions = R"(
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_shader_subgroup_ballot : require
    #extension GL_KHR_shader_subgroup_clustered : require
    #extension GL_KHR_shader_subgroup_quad : require
    #extension GL_KHR_shader_subgroup_shuffle : require
    #extension GL_KHR_shader_subgroup_shuffle_relative : require
    #extension GL_KHR_shader_subgroup_vote : require
    #extension GL_EXT_shader_subgroup_extended_types_float16 : require
    #extension GL_EXT_shader_subgroup_extended_types_int64 : require
)";

class SubGroups : public ShaderTest {
 protected:
  uint32_t size() const {
    return device().info().kind == DeviceKind::Cpu ? cpu_sub_group_size : gpu_sub_group_size;
  }

  static uint32_t value_of(uint32_t index) { return (index * 37 + 11) % 101; }

  // In two groups, the work-items whose value is at least `least` evaluate each expression.
  void check(const std::vector<Check>& checks, uint32_t width, uint32_t height, uint32_t least) {
    const uint32_t items = width * height;
    std::string source = extensions + fmt::format(R"(
        layout(local_size_x = {}, local_size_y = {}) in; BUFFER(0, uint, a); BUFFER(1, uint, o);
        void main() {{
          const uint me = gl_WorkGroupID.x * {} + gl_LocalInvocationIndex, x = a[me];
          uint at = me * {};
          if (x < {}) return;)",
                                                  width, height, items, checks.size(), least);
    for (const Check& it : checks) source += fmt::format("o[at++] = uint({});\n", it.expression);
    Words out(checks.size() * items * 2);
    run(source + "}", 2, {tabulate(items * 2L, value_of), out});

    for (uint32_t me = 0; me < items * 2; ++me) {
      if (value_of(me) < least) continue;
      Item item{.lane = me % items % size(), .size = size()};
      const uint32_t first = me - item.lane;
      for (uint32_t lane = 0; lane < std::min(size(), items - first % items); ++lane) {
        if (value_of(first + lane) >= least) item.present[lane] = value_of(first + lane);
      }
      for (size_t at = me * checks.size(); const Check& it : checks) {
        ASSERT_EQ(out[at++], it.expected(item)) << it.expression << " in work-item " << me;
      }
    }
  }
};

TEST_P(SubGroups, AllTakePart) {
  check(among_any, 64, 1, 0);
  check(among_all, 8, 8, 0);
}

TEST_P(SubGroups, SomeHaveLeftAndTheLastIsShort) {
  check(among_any, 7, 6, 40);
}

TEST_P(SubGroups, BranchesAndLoopsPartThemAndTheyMeetAgain) {
  Words out(64);
  run(extensions + std::string(R"(layout(local_size_x = 64) in; BUFFER(0, uint, o);
        void main() {
          uint result = 0;
          if (ID % 4 == 0) result = subgroupAdd(1); else result = subgroupAdd(1);
          for (uint turn = 0; turn < ID % 4; ++turn) result += subgroupAdd(100);
          switch (ID % 4) { case 1: result += subgroupAdd(10000); break; default: break; }
          o[ID] = result + subgroupAdd(1000000);
        })"),
      1, {out});
  EXPECT_EQ(out, tabulate(64, [&](uint32_t id) {
              constexpr std::array<uint32_t, 4> per_quad{1, 10303, 503, 603};
              return size() / 4 * per_quad[id % 4] + size() * 1000000;
            }));
}

TEST_P(SubGroups, ReduceAGroupThroughSharedMemory) {
  const Words in = tabulate(200, value_of);
  Words out(2);
  run(extensions + std::string(R"(layout(local_size_x = 100) in;
        BUFFER(0, uint, a); BUFFER(1, uint, o); shared uint sums[8], passed[128];
        void main() {
          passed[gl_LocalInvocationIndex] = a[ID];
          subgroupBarrier();
          const uint sum = subgroupAdd(passed[gl_LocalInvocationIndex ^ 1]);
          if (subgroupElect()) sums[gl_SubgroupID] = sum;
          barrier();
          if (gl_SubgroupID != 0 || gl_SubgroupInvocationID >= gl_NumSubgroups) return;
          o[gl_WorkGroupID.x] = subgroupAdd(sums[gl_SubgroupInvocationID]);
        })"),
      2, {in, out});
  EXPECT_THAT(out, testing::ElementsAre(std::reduce(in.begin(), in.begin() + 100),
                                        std::reduce(in.begin() + 100, in.end())));
}

PLAIT_ON_EVERY_DEVICE(SubGroups);

}  // namespace
}  // namespace plait::test
