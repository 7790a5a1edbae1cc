// The instructions that make PTX fast. tests/kernels checks its results, where there is a GPU.
#include "compiler/nvptx/ptx.hpp"

#include "compiler/building.hpp"
#include "compiler/nvptx/shipped_ptx.hpp"

namespace plait::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
namespace nvptx = compiler::nvptx;

std::string ptx(const std::string& source, const LaunchFacts& facts = {.small = true},
                std::string_view options = "", const nvptx::Target& target = {90}) {
  return nvptx::generate_ptx(*build(source, options).module, 0, facts, target).text;
}

// Every entry has one, for its report to the host.
std::string without_beacons_fence(std::string text) {
  constexpr std::string_view fence = "fence.acq_rel.sys";
  return text.erase(text.find(fence), fence.size());
}

std::string ptx_of(const std::string& expression, std::string_view options = "") {
  return ptx("kernel void k(global float* p, float x, float y) { *p = " + expression + "; }", {},
             options);
}

const std::string copy =
    "kernel void k(global float4* out, global float4* in) {"
    "  out[get_global_id(0)] = in[get_global_id(0)]; }";

TEST(Ptx, ALongLoopWithABarrierIsUnrolledWhateverItsTurns) {
  const std::string text = ptx(R"(kernel void k(local int* ring) {
    for (int turn = 0; turn < 1009; ++turn) { ring[get_local_id(0)] += turn; barrier(CLK_LOCAL_MEM_FENCE); } })",
                               {.small = true, .local_size = Size3{64, 1, 1}});
  EXPECT_THAT(text, ContainsRegex("bar.sync.*bar.sync.*bar.sync.*bar.sync"));
}

TEST(Ptx, TheEntryFollowsTheLaunchAbi) {
  EXPECT_THAT(ptx(copy),
              AllOf(HasSubstr(fmt::format(".entry {}(", nvptx::entry_name)),
                    HasSubstr(fmt::format("_param_0[{}]", 16 + sizeof(nvptx::LaunchRecord)))));
  EXPECT_THAT(
      ptx("kernel void k(local int* p) { p[get_local_id(0)] = 1; barrier(CLK_LOCAL_MEM_FENCE); }"),
      AllOf(HasSubstr(".extern .shared .align 128"), HasSubstr("st.shared"),
            HasSubstr("bar.sync")));
}

TEST(Ptx, OnlyHopperAndLaterWaitForThePreviousKernel) {
  EXPECT_THAT(ptx(copy), HasSubstr("griddepcontrol.wait"));
  EXPECT_THAT(ptx(copy, {}, "", {89}), Not(HasSubstr("griddepcontrol")));
}

TEST(Ptx, ShippedPtxServesOnlyItsOwnGpuAndLaunch) {
  Module module = *nvptx::with_shipped_ptx(*build(copy).module, 80);
  ASSERT_EQ(module.shipped_code.size(), 1);
  module.shipped_code[0].code.assign(1, std::byte{'!'});
  EXPECT_EQ(nvptx::find_or_generate_ptx(module, 0, {.small = true}, {80}).text, "!");
  EXPECT_THAT(nvptx::find_or_generate_ptx(module, 0, {.small = true}, {90}).text,
              HasSubstr("sm_90"));
  EXPECT_THAT(nvptx::find_or_generate_ptx(module, 0, {}, {80}).text, HasSubstr("sm_80"));
}

TEST(Ptx, ShippedInlinePtxMayUseAllThatTheDriverKnows) {
  const auto module = nvptx::with_shipped_ptx(
      *build(
           R"(kernel void k() { __asm__ volatile("fence.proxy.tensormap::generic.release.gpu;"); })")
           .module,
      90);
  EXPECT_THAT(nvptx::find_or_generate_ptx(*module, 0, {.small = true}, {90, 84}).text,
              HasSubstr(".version 8.4\n.target sm_90a"));
}

const LaunchFacts hot{.small = true,
                      .disjoint_buffers = true,
                      .zero_global_offset = true,
                      .aligned_buffers = true,
                      .local_size = Size3{256, 1, 1}};

std::vector<Interleaving> rivals_of(const std::string& body) {
  const std::string source =
      "kernel void k(global int* p) { int i = get_global_id(0);" + body + "}";
  return nvptx::generate_ptx(*build(source).module, 0, hot, {90}).rivals;
}

TEST(Ptx, NeighboursInOneThreadMakeWideAccesses) {
  EXPECT_THAT(ptx(R"(kernel void k(global float* out, global const float* in, int n) {
                       int i = get_global_id(0);
                       if (i < n) out[i] = 2 * in[i];
                     })",
                  hot.for_threads({.items = 4, .group = 256})),
              AllOf(ContainsRegex("ld.global.nc.v(4.b32|2.b64)"),
                    ContainsRegex("st.global.v(4.b32|2.b64)")));
}

TEST(Ptx, WorkItemsThatMayWaitForEachOtherKeepTheirThreads) {
  EXPECT_FALSE(rivals_of("p[i] += 1; barrier(CLK_GLOBAL_MEM_FENCE); p[i ^ 1] = 2;").empty());
  EXPECT_TRUE(
      rivals_of("while (atomic_cmpxchg(p, 0, 1) != 0) {} p[1] += i; atomic_xchg(p, 0);").empty());
  EXPECT_TRUE(rivals_of("while (((volatile global int*)p)[i - 1] == 0) {} p[i] = 1;").empty());
  EXPECT_TRUE(rivals_of("if (p[i]) { p[i] = 0; barrier(CLK_GLOBAL_MEM_FENCE); }").empty());
  EXPECT_TRUE(rivals_of("p[i] = sub_group_reduce_add(i);").empty());
}

TEST(Ptx, AWarpThatMeetsAtAFenceStaysTogether) {
  const std::string swap = "s[j] = i; mem_fence(CLK_LOCAL_MEM_FENCE); p[i] = s[j ^ 1];";
  const std::string shared = "local int s[256]; int j = get_local_id(0);";
  EXPECT_FALSE(rivals_of(shared + swap).empty());
  EXPECT_TRUE(rivals_of(shared + "if (j % 32 < p[i / 32]) {" + swap + "}").empty());
  EXPECT_TRUE(
      rivals_of("p[i] = i; mem_fence(CLK_GLOBAL_MEM_FENCE); p[i + 65536] = p[i ^ 16];").empty());
}

TEST(Ptx, NoStoreCutsARegisterThatMayHoldAFloat) {
  const std::string text = ptx(R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(global int* i, global short* s, global char* c, double d, float f, float h) {
      *i = as_long(d * d); *s = as_int(f * f); *c = as_short((half)h * (half)h);
    })");
  EXPECT_THAT(
      text, AllOf(ContainsRegex("st.global.b32.*%bits0;"), ContainsRegex("st.global.b16.*%bits0;"),
                  ContainsRegex("st.global.b8.*%bits0;")));
}

TEST(Ptx, TargetsAreKnownGenerations) {
  EXPECT_THAT(ptx(copy, {}, "", {75}), HasSubstr(".target sm_75"));
  EXPECT_THAT(ptx(copy, {}, "", {120}), HasSubstr(".target sm_120"));
  EXPECT_THAT(ptx(copy, {}, "", {150}), HasSubstr(".target sm_121"));
  EXPECT_THAT(ptx(copy, {}, "", {120, 80}),
              AllOf(HasSubstr(".target sm_90"), HasSubstr(".version 8.0")));
  EXPECT_THAT([] { ptx(copy, {}, "", {61}); }, fails_with(ErrorKind::Unsupported, "sm_61"));
}

TEST(Ptx, FactsNarrowIndicesAndMarkReadOnlyLoads) {
  EXPECT_THAT(ptx(copy, {}), AllOf(HasSubstr("ld.global.v"), Not(HasSubstr("ld.global.nc"))));
  EXPECT_THAT(
      ptx(copy, {.small = true, .disjoint_buffers = true, .local_size = Size3{64, 2, 1}}),
      AllOf(HasSubstr("ld.global.nc.v"), HasSubstr("mul.wide.u32"), Not(HasSubstr(".lo.s64")),
            HasSubstr(".reqntid 64, 2, 1"), Not(HasSubstr("%ntid"))));
}

TEST(Ptx, ALoadedPointerMayLeadIntoAReadOnlyBuffer) {
  EXPECT_THAT(ptx("typedef struct { global int* to; int value; } Node;"
                  "kernel void k(global Node* a) { *a->to = 1; *a[1].to = a->value; }",
                  {.disjoint_buffers = true}),
              Not(HasSubstr("ld.global.nc")));
}

TEST(Ptx, AlignedBuffersJoinNeighbouringLoads) {
  const std::string sum = R"(
    kernel void sum(global const float* in, global float* out) {
      in += 4 * get_global_id(0);
      out[get_global_id(0)] = in[0] + in[1] + in[2] + in[3];
    })";
  EXPECT_THAT(ptx(sum, {}), Not(HasSubstr("ld.global.v")));
  EXPECT_THAT(ptx(sum, {.aligned_buffers = true}), HasSubstr("ld.global.v4"));
}

TEST(Ptx, LimitsReachTheAssembler) {
  EXPECT_THAT(
      ptx("__attribute__((reqd_work_group_size(64, 1, 1)))" + copy, {}, "-cl-nv-maxrregcount=40"),
      AllOf(HasSubstr(".reqntid 64, 1, 1"), HasSubstr(".maxnreg 40")));
}

TEST(Ptx, PrivateArraysInLongLoopsBecomeRegisters) {
  EXPECT_THAT(ptx(R"(kernel void k(global float* p, int n) {
                       float tile[8][8] = {0};
                       for (int k = 0; k < n; ++k)
                         for (int i = 0; i < 8; ++i)
                           for (int j = 0; j < 8; ++j) tile[i][j] += p[k + i] * exp(p[k * n + j]);
                       for (int i = 0; i < 64; ++i) p[i] = tile[i / 8][i % 8];
                     })"),
              Not(HasSubstr(".local")));
}

TEST(Ptx, OnlyAHugeKernelKeepsCalls) {
  const auto tree = [](int depth) {
    std::string source = "float f0(float x) { return x * x + 1 / x; }";
    for (int level = 1; level <= depth; ++level) {
      source += fmt::format("float f{0}(float x) {{ return f{1}(f{1}(x)); }}", level, level - 1);
    }
    return ptx(source + fmt::format("kernel void k(global float* p) {{ *p = f{}(*p); }}", depth));
  };
  EXPECT_THAT(tree(6), Not(HasSubstr(".func")));
  EXPECT_THAT(tree(16), AllOf(HasSubstr(".func"), HasSubstr("div.full"), HasSubstr("fma.rn")));
}

TEST(Ptx, SmallLoopsAreUnrolledUnlessTheSourceForbids) {
  const auto summing = [](const std::string& pragma, const std::string& count = "4096") {
    return ptx("kernel void k(global float* p, int n) { float sum = 0;\n" + pragma +
               "\nfor (int i = 0; i < " + count + "; ++i) sum += sqrt(exp(p[i])); *p = sum; }");
  };
  EXPECT_THAT(summing(""), ContainsRegex("(sqrt.approx.*){8}"));
  EXPECT_THAT(summing("", "n"),
              Not(testing::AnyOf(ContainsRegex("(sqrt.approx.*){2}"), HasSubstr("nounroll"))));
  EXPECT_THAT(summing("#pragma unroll 1"), Not(ContainsRegex("(sqrt.approx.*){2}")));
}

TEST(Ptx, ApproximateInstructionsWhereTheBoundsAllow) {
  EXPECT_THAT(
      ptx_of("x / y + sqrt(x) + rsqrt(y) + exp(x)"),
      AllOf(HasSubstr("div.full.f32"), HasSubstr("\tsqrt.approx.f32"),
            HasSubstr("rsqrt.approx.f32"), HasSubstr("ex2.approx"), Not(HasSubstr("call"))));
  EXPECT_THAT(ptx_of("x / y + sqrt(x)", "-cl-fp32-correctly-rounded-divide-sqrt"),
              AllOf(HasSubstr("div.rn.f32"), HasSubstr("sqrt.rn.f32")));
  EXPECT_THAT(ptx_of("sin(x) + log(y)"), Not(HasSubstr(".approx")));
  EXPECT_THAT(ptx_of("sin(x) / log(y)", "-cl-fast-relaxed-math"),
              AllOf(HasSubstr("sin.approx"), HasSubstr("lg2.approx"), HasSubstr("rcp.approx")));
}

TEST(Ptx, AConstantOfOneVariantIsNotFoldedIntoAnApproximation) {
  EXPECT_THAT(ptx("kernel void k(global float* p, int n) { *p /= n; }", {.constants = {{1, 7}}}),
              ContainsRegex("xor.b32.*div.full.f32"));
}

TEST(Ptx, OrderedAtomicsHaveFences) {
  const auto adding = [](const std::string& order) {
    return without_beacons_fence(ptx(
        "kernel void k(global atomic_int* p) { atomic_fetch_add_explicit(p, 1, " + order + "); }",
        {}, "-cl-std=CL3.0"));
  };
  EXPECT_THAT(adding("memory_order_relaxed"), AllOf(HasSubstr("atom."), Not(HasSubstr("fence"))));
  EXPECT_THAT(adding("memory_order_acq_rel"), ContainsRegex("fence.*atom\\..*fence"));
}

TEST(Ptx, NoFenceReachesBeyondTheDevice) {
  EXPECT_THAT(
      without_beacons_fence(ptx("kernel void k(global atomic_int* p) { atomic_fetch_add(p, 1); }",
                                {}, "-cl-std=CL3.0")),
      AllOf(HasSubstr("fence.sc.gpu"), Not(HasSubstr(".sys"))));
}

TEST(Ptx, GenericPointersAndVariablesFindTheirSpaces) {
  EXPECT_THAT(ptx(R"(int total; void add(int* to, const int* from) { if (from) *to += *from; }
                     kernel void k(global int* p, local int* tile) { add(tile, p); add(&total, tile); })",
                  {.uneven_groups = true}, "-cl-std=CL3.0"),
              AllOf(HasSubstr("st.shared"), HasSubstr("st.global"), Not(HasSubstr("\tst.b32")),
                    Not(HasSubstr(".global .align"))));
}

TEST(Ptx, CodeForUnevenGroupsTakesAnyGroupThatOtherCodeDoes) {
  EXPECT_THAT(ptx(copy, {.uneven_groups = true}), HasSubstr(".maxntid 1024"));
  EXPECT_THAT(
      ptx("__attribute__((reqd_work_group_size(8, 4, 1))) " + copy, {.uneven_groups = true}),
      AllOf(HasSubstr(".maxntid 32"), Not(HasSubstr(".reqntid"))));
}

TEST(Ptx, HalvesAndDotProductsHaveInstructionsOfTheirOwn) {
  EXPECT_THAT(ptx(R"(#pragma OPENCL EXTENSION cl_khr_fp16 : enable
                     kernel void k(global half2* p, global int* n, char4 x) { *p = *p * p[1] + p[2]; *n = dot(x, x); })"),
              AllOf(HasSubstr("fma.rn.f16x2"), HasSubstr("dp4a.s32.s32")));
}

// The hardware may not have joined them, so only a vote of all can say who comes.
TEST(Ptx, ThreadsThatLeaveALoopInDifferentTurnsVoteAfterIt) {
  for (const std::string loop : {"do { BODY } while (i < n);", "while (i < n) { BODY }"}) {
    const std::string text =
        ptx("#define BODY if (p[i] < 0) return; i += 32;\n"
            "kernel void k(global int* p, int n) { int i = get_local_id(0);" +
                loop + "*p = sub_group_shuffle_xor(i, 1); }",
            {.local_size = Size3{64, 1, 1}});
    EXPECT_THAT(text, AllOf(Not(HasSubstr("activemask")), Not(ContainsRegex("vote[^;]*%r[0-9]+;")),
                            ContainsRegex("vote[^;]*-1;")));
  }
}

TEST(Ptx, ALongLoopNeedNotAskWhoIsActive) {
  std::string source =
      "kernel void k(global int* p, int n) { int i = get_local_id(0); while (n--) { if (p[i]) {";
  for (int step = 0; step < 40; ++step) source += "if (p[++i]) p[2 * i] = 1;";
  EXPECT_THAT(ptx(source + "} i = sub_group_shuffle_xor(i, 1); } }"), Not(HasSubstr("activemask")));
}

TEST(Ptx, InlinePtx) {
  const auto module = build(R"(kernel void k(global float* p, long n) {
    ushort h; uint lane; double d;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(p[lane]));
    __asm__("cvt.rn.f64.s64 %0, %1;" : "=d"(d) : "l"(n));
    asm("st.global.f32 [%0+%1], %2;" : : "l"(p), "n"(8), "f"((float)d + h) : "memory");
  })")
                          .module;
  EXPECT_TRUE(module->has_inline_ptx);
  EXPECT_FALSE(build(copy).module->has_inline_ptx);
  EXPECT_THAT(nvptx::generate_ptx(*module, 0, {}, {}).text,
              AllOf(HasSubstr("%laneid;"), HasSubstr("cvt.rn.f16.f32 %rs"),
                    ContainsRegex("\\[%rd[0-9]+\\+8\\]")));
}

}  // namespace
}  // namespace plait::test
