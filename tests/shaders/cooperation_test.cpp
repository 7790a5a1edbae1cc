// Shared memory, barriers and atomics.
#include <numeric>

#include "shaders/shader_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;

class Cooperation : public ShaderTest {};

TEST_P(Cooperation, ATreeReductionSumsEachGroup) {
  const Words in = tabulate(300, [](uint32_t at) { return at * at; });
  Words out(3);
  run(R"(layout(local_size_x = 128) in; BUFFER(0, uint, a); BUFFER(1, uint, o);
         shared uint sums[128];
         void main() {
           const uint me = gl_LocalInvocationID.x;
           sums[me] = a[ID];
           for (uint reach = 64; reach > 0; reach >>= 1) {
             memoryBarrierShared();
             barrier();
             if (me < reach) sums[me] += sums[me + reach];
           }
           if (me == 0) o[gl_WorkGroupID.x] = sums[0];
         })",
      3, {in, out});
  EXPECT_EQ(out, tabulate(3, [&](uint32_t group) {
              return std::reduce(in.begin() + group * 128L,
                                 in.begin() + std::min(group * 128 + 128, 300U));
            }));
}

TEST_P(Cooperation, ATiledProductMatchesTheHost) {
  constexpr uint32_t n = 48;
  const Floats a = tabulate(size_t{n} * n, [](uint32_t at) { return at % 7 - 3.F; });
  const Floats b = tabulate(size_t{n} * n, [](uint32_t at) { return at % 5 - 1.F; });
  Floats c(a.size());
  run(R"(layout(local_size_x = 16, local_size_y = 16) in;
         BUFFER(0, float, a); BUFFER(1, float, b); BUFFER(2, float, c);
         layout(push_constant) uniform Push { uint n; };
         shared float left[16][16], right[16][16];
         void main() {
           const uvec2 me = gl_LocalInvocationID.xy, at = gl_GlobalInvocationID.xy;
           float sum = 0;
           for (uint tile = 0; tile < n; tile += 16) {
             left[me.y][me.x] = a[at.y * n + tile + me.x];
             right[me.y][me.x] = b[(tile + me.y) * n + at.x];
             barrier();
             for (uint k = 0; k < 16; ++k) sum += left[me.y][k] * right[k][me.x];
             barrier();
           }
           c[at.y * n + at.x] = sum;
         })",
      {3, 3, 1}, {a, b, c, n});
  EXPECT_EQ(c, tabulate(c.size(), [&](uint32_t at) {
              float sum = 0;
              for (uint32_t k = 0; k < n; ++k) sum += a[at / n * n + k] * b[k * n + at % n];
              return sum;
            }));
}

TEST_P(Cooperation, SharedStructsAndBuffersPassValuesAcrossABarrier) {
  Words scratch(40);
  Words out(40);
  run(R"(#extension GL_EXT_null_initializer : require
         layout(local_size_x = 20) in;
         layout(binding = 0) coherent buffer Scratch { uint scratch[]; }; BUFFER(1, uint, o);
         struct Entry { bool is_odd; uvec3 v; uint8_t small; };
         shared Entry entries[20]; shared uint zeros[100] = {};
         void main() {
           const uint me = gl_LocalInvocationIndex;
           entries[me] = Entry(me % 2 == 1, uvec3(0, 0, me), uint8_t(3));
           scratch[ID] = ID * 100;
           memoryBarrierBuffer();
           barrier();
           const Entry other = entries[me ^ 1];
           o[ID] = scratch[ID ^ 1] + (other.is_odd ? other.v.z : other.small) + zeros[me * 5];
         })",
      2, {scratch, out});
  EXPECT_EQ(out, tabulate(40, [](uint32_t id) {
              return (id ^ 1) * 100 + (id % 2 == 0 ? id % 20 + 1 : 3);
            }));
}

TEST_P(Cooperation, IntegerAtomicsCombineAllWorkItems) {
  Ints out{0, 0, 0, -1, 0, -1, 0, 0, 0, 5, 0};
  run(R"(layout(local_size_x = 10) in; BUFFER(0, int, s); BUFFER(0, uint, u);
         void main() {
           const int value = int(ID) - 20;
           atomicAdd(s[0], value); atomicMin(s[1], value); atomicMax(s[2], value);
           atomicMin(u[3], uint(value)); atomicMax(u[4], uint(value));
           atomicAnd(u[5], ~(1u << ID % 8)); atomicOr(u[6], 1u << ID % 9); atomicXor(u[7], ID + 1);
           for (int seen = 0, expected = -1; seen != expected;) {
             seen = atomicCompSwap(s[8], expected = seen, seen + 2);
           }
           atomicAdd(s[10], atomicExchange(s[9], 1));
         })",
      10, {out});
  EXPECT_THAT(out, ElementsAre(2950, -20, 79, 0, -1, ~0xFF, 0x1FF, 100, 200, 1, 104));
}

TEST_P(Cooperation, SharedAtomicsMakeAHistogram) {
  Words out(8);
  run(R"(layout(local_size_x = 64) in; BUFFER(0, uint, o); shared uint bins[8];
         void main() {
           const uint me = gl_LocalInvocationIndex;
           if (me < 8) bins[me] = 0;
           barrier();
           atomicAdd(bins[ID * ID % 8], 1);
           barrier();
           if (me < 8) atomicAdd(o[me], bins[me]);
         })",
      5, {out});
  EXPECT_THAT(out, ElementsAre(80, 160, 0, 0, 80, 0, 0, 0));
}

TEST_P(Cooperation, AtomicsTakeFloatsLongsAndScopes) {
  Floats reals{0, 0, 0, 2};
  std::vector<uint64_t> longs{0, 0};
  run(R"(#extension GL_EXT_shader_atomic_float2 : require
         #extension GL_EXT_shader_atomic_float : require
         #extension GL_EXT_shader_atomic_int64 : require
         #extension GL_KHR_memory_scope_semantics : require
         #pragma use_vulkan_memory_model
         BUFFER(0, float, f); BUFFER(1, uint64_t, l);
         void main() {
           atomicAdd(f[0], 0.5); atomicMin(f[1], 3.0 - ID); atomicMax(f[2], ID * 0.25);
           atomicAdd(l[0], 1ul << 31);
           if (ID != 0) return;
           const float old = atomicExchange(f[3], 0.5);
           atomicAdd(f[3], old * 10);
           atomicStore(l[1], 4ul, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
           l[1] += atomicLoad(l[1], gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire);
         })",
      50, {reals, longs});
  EXPECT_THAT(reals, ElementsAre(25, -46, 12.25, 20.5));
  EXPECT_THAT(longs, ElementsAre(uint64_t{25} << 32, 8));
}

PLAIT_ON_EVERY_DEVICE(Cooperation);

}  // namespace
}  // namespace plait::test
