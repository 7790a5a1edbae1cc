// That code is made for its images' formats. tests/opencl checks the results.
#include <bit>

#include "compiler/building.hpp"
#include "compiler/cpu/native_kernel.hpp"
#include "compiler/nvptx/ptx.hpp"

namespace plait::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

const std::string blur = R"(
  constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
  kernel void k(image2d_t from, write_only image2d_t to) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int x = -1; x <= 1; ++x) sum += read_imagef(from, edge, at + (int2)(x, 0));
    write_imagef(to, at, sum / 3);
  })";

LaunchFacts with_formats(const Module& module, ImageFormat format) {
  LaunchFacts facts{.small = true, .disjoint_buffers = true};
  for (const Parameter& parameter : module.kernels[0].parameters) {
    if (!parameter.image) continue;
    facts.constants.push_back({parameter.image->layout, std::bit_cast<uint32_t>(format)});
  }
  return facts;
}

TEST(Images, AFilterLoadsWholeRowsOfTexels) {
  const auto module = build(blur).module;
  EXPECT_THAT(
      compiler::cpu::list_kernel(*module, 0, with_formats(*module, {}),
                                 {.processor = "skylake-avx512"}, compiler::cpu::Listing::Ir),
      AllOf(ContainsRegex("= load <[0-9]+ x i32>"), HasSubstr("fmul <16 x float>"),
            Not(HasSubstr("half"))));
}

TEST(Images, PtxHasOneAccessForEachTexel) {
  const auto module = build(blur).module;
  const LaunchFacts facts = with_formats(*module, {ChannelOrder::Rgba, ChannelCoding::Float});
  EXPECT_THAT(compiler::nvptx::generate_ptx(*module, 0, facts, {90}).text,
              AllOf(ContainsRegex("(ld.global.nc.v.*){3}"), Not(ContainsRegex("(ld.global.*){4}")),
                    HasSubstr("st.global.v"), HasSubstr(".maxntid")));
}

TEST(Images, AnOverloadOfTheProgramsOwnNeedsADefinition) {
  EXPECT_THAT(
      build_errors("__attribute__((overloadable)) float8 read_imagef(image2d_t, long);"
                   "kernel void k(image2d_t a, global float8* p) { *p = read_imagef(a, 1L); }"),
      HasSubstr("undefined function 'read_imagef"));
}

}  // namespace
}  // namespace plait::test
