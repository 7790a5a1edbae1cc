// That the fast forms are really chosen. Other tests show that they are right.
#include <gmock/gmock.h>

#include "compiler/build.hpp"
#include "compiler/cpu/native_kernel.hpp"

namespace plait::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// For a processor whose gathers show as such.
std::string vector_ir(const std::string& body, const LaunchFacts& facts = {.small = true}) {
  const std::string source =
      "kernel void k(global float* in, global float* out, int n) {" + body + "}";
  return compiler::cpu::list_kernel(*compiler::build_opencl({"k.cl", source}, "").module, 0, facts,
                                    {.processor = "skylake-avx512"}, compiler::cpu::Listing::Ir);
}

TEST(CodeShape, GuardedCodeHasAPathWithNoMasks) {
  const std::string ir = vector_ir("int i = get_global_id(0); if (i < n) out[i] = in[i - 1];");
  EXPECT_THAT(ir, HasSubstr("= load <16 x float>"));
  EXPECT_THAT(ir, HasSubstr("llvm.masked.store"));
  EXPECT_THAT(ir, Not(HasSubstr("gather")));
}

TEST(CodeShape, AnUnsignedIndexKeepsItsStride) {
  EXPECT_THAT(vector_ir("uint i = get_global_id(0); out[i] = in[4 * i];"),
              Not(HasSubstr("gather")));
}

TEST(CodeShape, ALaneReadsFourElementsOfAShortRowAtOnce) {
  EXPECT_THAT(vector_ir(R"(int i = get_global_id(0); float sum = 0;
                           for (int k = 0; k < min(n, 15); ++k) sum += in[i * n + k];
                           out[i] = sum;)"),
              HasSubstr("= load <4 x float>"));
}

TEST(CodeShape, LongRowsAreTransposedOrElseVectorizedAlong) {
  const LaunchFacts facts{.small = true, .disjoint_buffers = true};
  const std::string loop = "int i = get_global_id(0) * n; for (int k = 1; k < n; ++k) out[i + k] =";
  const std::string dependent = vector_ir(loop + "out[i + k - 1] * in[i + k];", facts);
  EXPECT_THAT(dependent, HasSubstr("@plait.drain"));
  EXPECT_THAT(dependent, Not(HasSubstr("scatter")));
  const std::string independent = vector_ir(loop + "2 * in[i + k];", facts);
  EXPECT_THAT(independent, HasSubstr("= load <16 x float>"));
  EXPECT_THAT(independent, Not(HasSubstr("@plait.drain")));
}

TEST(CodeShape, OnlyABufferThatIsNeverReadMayBypassTheCaches) {
  const LaunchFacts facts{.small = true, .disjoint_buffers = true};
  EXPECT_THAT(vector_ir("int i = get_global_id(0); out[i] = in[i];", facts),
              HasSubstr("!nontemporal"));
  EXPECT_THAT(vector_ir("int i = get_global_id(0); out[i] += in[i];", facts),
              Not(HasSubstr("!nontemporal")));
}

TEST(CodeShape, ALongChainOfConditionsCompiles) {
  EXPECT_THAT(vector_ir(R"(int i = get_global_id(0); bool p = true, r = false;
                           _Pragma("unroll") for (int k = 0; k < 60; ++k) {
                             float c = in[i + k];
                             bool t = (p & (c > 3)) | (r & (c < 2));
                             r = (p & (c == 1)) | (r & (c != 7));
                             p = t;
                           }
                           out[i] = p;)"),
              HasSubstr("fcmp"));
}

TEST(CodeShape, AVolatileVariableDoesNotHideAStride) {
  EXPECT_THAT(vector_ir("volatile int i = get_global_id(0); out[i] = in[i];"),
              Not(HasSubstr("gather")));
}

TEST(CodeShape, WholeRecordsAreStoredTogether) {
  EXPECT_THAT(
      vector_ir("int i = get_global_id(0); for (int k = 0; k < 6; ++k) out[6 * i + k] = i + k;"),
      HasSubstr("store <96 x float>"));
}

TEST(CodeShape, OnlyAtomicsThatNothingReadsGoThroughATable) {
  const LaunchFacts facts{.small = true, .disjoint_buffers = true};
  const std::string count = "atomic_inc((global int*)out + (int)in[get_global_id(0)]);";
  EXPECT_THAT(vector_ir(count, facts), HasSubstr("@llvm.memset"));
  EXPECT_THAT(vector_ir(count + "mem_fence(CLK_GLOBAL_MEM_FENCE); in[0] = 1;", facts),
              Not(HasSubstr("@llvm.memset")));
  EXPECT_THAT(vector_ir(count + "in[0] = out[0];", facts), Not(HasSubstr("@llvm.memset")));
}

TEST(CodeShape, ABriefLaunchIsNotWorthLongUnrolling) {
  const std::string body = R"(float x = in[get_global_id(0)];
                              _Pragma("unroll") for (int k = 0; k < 400; ++k) x = x * x + k;
                              out[get_global_id(0)] = x;)";
  EXPECT_LT(vector_ir(body, {.small = true, .brief = true}).size() * 4, vector_ir(body).size());
}

TEST(CodeShape, IndirectLoadsGather) {
  EXPECT_THAT(vector_ir("int i = get_global_id(0); out[i] = in[(int)in[i]];"), HasSubstr("gather"));
}

TEST(CodeShape, AClampedIndexIsCheckedAndThenLoadedWhole) {
  EXPECT_THAT(vector_ir("int i = get_global_id(0); out[i] = in[clamp(i - 1, 0, n)];"),
              HasSubstr("= load <16 x float>"));
}

TEST(CodeShape, ComponentsOfVectorTypesAreShuffled) {
  const std::string ir =
      vector_ir("float4 v = vload4(get_global_id(0), in); out[get_global_id(0)] = v.x * v.w;");
  EXPECT_THAT(ir, HasSubstr("fmul <16 x float>"));
  EXPECT_THAT(ir, Not(HasSubstr("gather")));
}

TEST(CodeShape, LanesFollowTheContiguousAxis) {
  EXPECT_THAT(vector_ir("int at = get_global_id(0) * n + get_global_id(1); out[at] = in[at];"),
              HasSubstr("= load <16 x float>"));
}

TEST(CodeShape, IndicesKeepTheirStrideAcrossBarriers) {
  const std::string ir = vector_ir(R"(
    global float* at = in + get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; ++k, at += n) { sum += *at; barrier(CLK_GLOBAL_MEM_FENCE); }
    out[get_global_id(0)] = sum;)",
                                   {.small = true, .local_size = Size3{64, 1, 1}});
  EXPECT_THAT(ir, ContainsRegex("fadd <[0-9]+ x float>"));
  EXPECT_THAT(ir, Not(HasSubstr("llvm.masked")));
}

TEST(CodeShape, OnlyALongRunOfLoadsIsBroken) {
  const auto summing = [](int count) {
    return vector_ir(fmt::format(R"(
      float sum = 0;
      _Pragma("unroll") for (int k = 0; k < {}; ++k) sum += in[get_global_id(0) + 1000 * k];
      out[get_global_id(0)] = sum;)",
                                 count));
  };
  EXPECT_THAT(summing(300), HasSubstr("fence"));
  EXPECT_THAT(summing(8), Not(HasSubstr("fence")));
}

TEST(CodeShape, TheOracleHasNoVectors) {
  const auto built = compiler::build_opencl(
      {"k.cl", "kernel void k(global float* x) { x[get_global_id(0)] *= 2; }"}, "");
  EXPECT_THAT(
      compiler::cpu::list_kernel(*built.module, 0, {}, {.processor = "skylake-avx512", .lanes = 1},
                                 compiler::cpu::Listing::Ir),
      Not(HasSubstr(" x float>")));
}

}  // namespace
}  // namespace plait::test
