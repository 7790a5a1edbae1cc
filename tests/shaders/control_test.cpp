// Branches, loops, calls and printing.
#include "compiler/cpu/native_kernel.hpp"
#include "compiler/shader.hpp"
#include "shaders/shader_test.hpp"

namespace plait::test {
namespace {

class Control : public ShaderTest {};

TEST_P(Control, WorkItemsPartAndMeet) {
  Words out(70);
  run(R"(BUFFER(0, uint, o);
         uint calls = 0;
         bool is_odd(uint x) { ++calls; return x % 2 == 1; }
         uint steps(uint x, inout uint peak) {
           for (uint count = 0;; ++count) {
             if (x == 1) return count;
             if (!is_odd(x)) { x /= 2; continue; }
             peak = max(peak, x = 3 * x + 1);
           }
         }
         void main() {
           uint peak = 0, result = steps(ID + 1, peak);
           switch (ID % 5) {
             case 0: result += 1000;
             case 1: case 3: result += peak; break;
             case 4: return;
             default: do { result *= 2; } while (result < 500 && result != 0);
           }
           if (ID > 10 && is_odd(ID)) result += 7;
           o[ID] = result + (calls << 20);
         })",
      70, {out});
  EXPECT_EQ(out, tabulate(70, [](uint32_t id) -> uint32_t {
              uint32_t peak = 0;
              uint32_t steps = 0;
              for (uint32_t x = id + 1; x != 1; ++steps) {
                if (x % 2 == 1) peak = std::max(peak, 3 * x + 1);
                x = x % 2 == 0 ? x / 2 : 3 * x + 1;
              }
              if (id % 5 == 4) return 0;
              uint32_t result = steps + (id % 5 == 0 ? 1000 : 0) + (id % 5 == 2 ? steps : peak);
              while (id % 5 == 2 && result < 500) result *= 2;
              return result + (id > 10 ? id % 2 * 7 + (1 << 20) : 0) + (steps << 20);
            }));
}

TEST_P(Control, StridedLoopsTakeEachElementOnce) {
  for (const uint32_t count : {96, 97, 127, 20}) {
    Words out(32);
    run(R"(layout(local_size_x = 32) in; BUFFER(0, uint, a); BUFFER(1, uint, o);
           layout(push_constant) uniform Push { uint count; };
           void main() {
             for (uint i = gl_LocalInvocationIndex; i < count; i += 32) o[ID] += a[i];
           })",
        1, {Words(200, 1), out, count});
    EXPECT_EQ(out, tabulate(32, [&](uint32_t id) { return (count + 31 - id) / 32; }));
  }
}

// On a GPU these groups are merged into blocks of another shape.
TEST_P(Control, GroupsWithShortRowsKeepTheirIds) {
  Words out(size_t{40} * 24);
  run(R"(layout(local_size_x = 8, local_size_y = 8) in; BUFFER(0, uint, a); BUFFER(1, uint, o);
         void main() {
           const uint at = gl_GlobalInvocationID.y * 40 + ID;
           o[at] = gl_LocalInvocationIndex + 100 * gl_WorkGroupID.x + 1000 * gl_WorkGroupID.y;
           for (uint k = 0; k < 5; ++k) o[at] += a[at + k];
         })",
      {5, 3, 1}, {Words(1000, 10000), out});
  EXPECT_EQ(out, tabulate(out.size(), [](uint32_t at) {
              return at / 40 % 8 * 8 + at % 8 + at % 40 / 8 * 100 + at / 320 * 1000 + 50000;
            }));
}

TEST_P(Control, PrivateArraysAreIndexedAtRunTime) {
  Words out(50);
  run(R"(layout(local_size_x = 25) in; BUFFER(0, uint, o);
         const uvec2 table[3] = {uvec2(1, 2), uvec2(3, 4), uvec2(5, 6)};
         void fill(out uint list[9]) { for (uint i = 0; i < 9; ++i) list[i] = i * ID; }
         void main() {
           uint list[9];
           fill(list);
           uvec4 v = uvec4(0);
           v[ID % 4] = 100;
           o[ID] = list[ID % 9] + table[ID % 3][ID % 2] + v.z + (v + 1)[ID / 4 % 4];
         })",
      2, {out});
  EXPECT_EQ(out, tabulate(50, [](uint32_t id) {
              return id % 9 * id + id % 3 * 2 + id % 2 + 2 + (id % 4 == 2 ? 100 : 0) +
                     (id / 4 % 4 == id % 4 ? 100 : 0);
            }));
}

TEST_P(Control, DebugPrintfWritesALine) {
  EXPECT_EQ(run(R"(#extension GL_EXT_debug_printf : require
                   void main() {
                     if (ID != 2) return;
                     debugPrintfEXT("%u %d %x %.2f %ul 5%%", ID, -3, 255u, 1.5, uint64_t(ID) << 32);
                     debugPrintfEXT("%.1v2f and %v3d\n", vec2(ID, 0.5), ivec3(1, -2, 3));
                   })",
                4, {}),
            "2 -3 ff 1.50 8589934592 5%\n2.0,0.5 and 1,-2,3\n");
}

PLAIT_ON_EVERY_DEVICE(Control);

// A default specialization that no program uses can make such a loop.
TEST(EndlessLoop, CompilesBesideSubGroupOperations) {
  const auto module = compiler::build_shader(compile_shader(R"(
      #extension GL_KHR_shader_subgroup_arithmetic : require
      layout(local_size_x = 32) in; layout(constant_id = 0) const uint step = 0; BUFFER(0, uint, o);
      void main() { for (uint i = 0; i < o.length(); i += step) o[ID] = subgroupAdd(o[ID]); })"),
                                             {}, compiler::ShaderUse::Compile);
  EXPECT_EQ(compiler::cpu::NativeKernel(*module, 0, {}, compiler::cpu::Target::host()).lanes(),
            cpu_sub_group_size);
}

}  // namespace
}  // namespace plait::test
