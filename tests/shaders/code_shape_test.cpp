// What makes shaders fast: checks that go or leave their loops, and warps that need no votes.
#include "compiler/cpu/native_kernel.hpp"
#include "compiler/nvptx/ptx.hpp"
#include "compiler/shader.hpp"
#include "shaders/shader_test.hpp"

namespace plait::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::shared_ptr<const Module> build(const std::string& source) {
  return compiler::build_shader(compile_shader(source), {}, compiler::ShaderUse::Compile);
}

compiler::nvptx::Ptx ptx(const std::string& source, const LaunchFacts& facts = {.small = true}) {
  return compiler::nvptx::generate_ptx(*build(source), 0, facts, {90});
}

size_t count(const std::string& text, std::string_view word) {
  size_t found = 0;
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; ++at) ++found;
  return found;
}

TEST(ShaderCode, GroupsOfOneFillVectorsAndWarpsAndKnownSizesNeedNoChecks) {
  const std::string source = "BUFFER(0, float, a); void main() { a[ID] *= 3; barrier(); }";
  const LaunchFacts facts{.small = true,
                          .zero_global_offset = true,
                          .global_size = Size3{4096, 1, 1},
                          .constants = {{1, 4096 * sizeof(float)}}};
  const std::string ir = compiler::cpu::list_kernel(*build(source), 0, facts, {"x86-64-v3"},
                                                    compiler::cpu::Listing::Ir);
  EXPECT_THAT(ir, HasSubstr("fmul <8 x float>"));
  EXPECT_THAT(ir, Not(HasSubstr("icmp ult <8 x i32>")));
  EXPECT_TRUE(ptx(source, facts).merges_groups);
}

TEST(ShaderCode, ALoopHasACopyWithNoChecks) {
  const std::string code = ptx(R"(
      BUFFER(0, float, a); BUFFER(1, float, b); layout(push_constant) uniform Push { uint n; };
      void main() {
        float sum = 0;
        for (uint k = 0; k < n; ++k) sum += a[ID * n + k] * b[k * n + ID];
        a[ID] = sum;
      })")
                               .text;
  // Two loads and their product, with no branch or label between them.
  EXPECT_THAT(code, ContainsRegex("ld.global[^$]*ld.global[^$]*fma.rn"));
}

TEST(ShaderCode, AStridedLoopOfKnownLengthIsUnrolled) {
  for (const int end : {2048, 2000}) {
    const std::string code = ptx(fmt::format(R"(
        layout(local_size_x = 128) in; shared float list[2048];
        void main() {{ for (uint i = gl_LocalInvocationIndex; i < {}; i += 128) list[i] = ID; }})",
                                             end))
                                 .text;
    EXPECT_EQ(count(code, "st.shared"), 16) << end;
  }
}

TEST(ShaderCode, ShortRowsAreMergedWhereLoadsRunAlongThem) {
  const auto merges = [](const std::string& index) {
    return ptx(R"(layout(local_size_x = 8, local_size_y = 8) in; BUFFER(0, float, a);
                  void main() {
                    const uint x = ID, y = gl_GlobalInvocationID.y;
                    for (uint k = 0; k < 100; ++k) a[y * 512 + x] += a[)" +
               index + "]; }")
        .merges_groups;
  };
  EXPECT_TRUE(merges("(y + k) * 512 + x"));
  EXPECT_FALSE(merges("(x + k) * 512 + y"));
}

TEST(ShaderCode, WholeWarpsReduceWithoutVotes) {
  const auto with_size = [](const std::string& size) {
    return ptx("#extension GL_KHR_shader_subgroup_arithmetic : require\nlayout(local_size_x = " +
               size + R"() in;
        BUFFER(0, float, a); layout(push_constant) uniform Push { uint n; };
        void main() { for (uint k = 0; k < n; ++k) a[ID] = subgroupAdd(a[ID]); })")
        .text;
  };
  EXPECT_EQ(count(with_size("64"), "vote"), 0);
  EXPECT_EQ(count(with_size("48"), "vote"), 1);
}

TEST(ShaderCode, AFloatThatServesAsASizeMayBecomeAConstant) {
  const auto module = build(R"(
      BUFFER(0, float, a); layout(push_constant) uniform Push { float rate, size; };
      void main() { a[uint(size)] = rate; })");
  EXPECT_FALSE(module->kernels[0].parameters[1].is_integer);
  EXPECT_TRUE(module->kernels[0].parameters[2].is_integer);
}

TEST(ShaderCode, AGpuDividesAsVulkanAllowsAndFusesHalves) {
  EXPECT_THAT(ptx("BUFFER(0, float, a); void main() { a[0] /= a[1]; }").text,
              HasSubstr("div.approx.ftz.f32"));
  EXPECT_THAT(ptx("BUFFER(0, float16_t, a); void main() { a[0] += a[1] * a[2]; }").text,
              HasSubstr("fma.rn.f16"));
}

}  // namespace
}  // namespace plait::test
