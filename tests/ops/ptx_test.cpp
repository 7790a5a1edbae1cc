// Compiles operations for each generation of GPU, where there may be none to run them.
#include "compiler/nvptx/ptx.hpp"

#include "ops/attention.hpp"
#include "ops/convert.hpp"
#include "ops/formula.hpp"
#include "ops/ops_test.hpp"
#include "ops/product.hpp"
#include "ops/rotation.hpp"
#include "ops/weight_product.hpp"

namespace plait::test {
namespace {

using enum ops::Type;
using testing::HasSubstr;
using testing::Not;

class PaperGpu final : public Device {
 public:
  explicit PaperGpu(unsigned sm) : sm_(sm) {}

  std::string ptx_of(const std::function<void(ops::Plan&)>& add_to) {
    ops::Plan plan(*this, {.warp = 32,
                           .sm = static_cast<int>(sm_),
                           .units = 132,
                           .shared_bytes = (sm_ == 75   ? 64
                                            : sm_ == 90 ? 227
                                                        : 99)
                                           << 10});
    add_to(plan);
    return std::exchange(ptx_, "");
  }

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Code> load(const Module& module, size_t kernel,
                             const LaunchFacts& facts) override {
    ptx_ += compiler::nvptx::generate_ptx(module, kernel, facts, {.sm = sm_}).text;
    return std::make_unique<NoCode>();
  }
  std::unique_ptr<Memory> allocate(uint64_t, MemoryKind) override { return nullptr; }
  std::unique_ptr<Memory> adopt(std::span<std::byte>) override { return nullptr; }
  std::unique_ptr<Stream> make_stream() override { return nullptr; }
  std::unique_ptr<Timestamp> make_timestamp() override { return nullptr; }
  std::unique_ptr<Recording> prepare(std::span<const Command>) override { return nullptr; }

 private:
  struct NoCode final : Code {
    const CodeInfo& info() const override { return limits; }
    Size3 choose_local_size(const Size3& global_size) const override { return global_size; }
    CodeInfo limits;
  };

  unsigned sm_;
  DeviceInfo info_;
  std::string ptx_;
};

std::string product_ptx(unsigned sm, ops::Type type, bool allows_tf32 = false) {
  const ops::Tensor operand = ops::Tensor::packed(type, {4096, 4096});
  const ops::Tensor result = ops::Tensor::packed(is_integer(type) ? I32 : type, {4096, 4096});
  const std::string ptx = PaperGpu(sm).ptx_of(
      [&](ops::Plan& plan) { ops::multiply(plan, {operand, operand, result, {}, allows_tf32}); });
  EXPECT_THAT(ptx, Not(HasSubstr(".local"))) << "An array is not in registers.";
  return ptx;
}

TEST(OperationPtx, NarrowProductsUseEachGenerationsTensorCores) {
  EXPECT_THAT(product_ptx(90, BF16),
              HasSubstr("wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16"));
  EXPECT_THAT(product_ptx(90, I8), HasSubstr("k32.s32.s8.s8"));
  EXPECT_THAT(product_ptx(86, F16), HasSubstr("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"));
  EXPECT_THAT(product_ptx(120, U8), HasSubstr("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32"));
  EXPECT_THAT(product_ptx(75, F16), HasSubstr("mma.sync.aligned.m16n8k8"));
  EXPECT_THAT(product_ptx(75, I8), HasSubstr("mma.sync.aligned.m8n8k16"));
}

TEST(OperationPtx, F32IsCutToTf32OnlyWhereThatIsAllowed) {
  EXPECT_THAT(product_ptx(90, F32), Not(HasSubstr("mma")));
  EXPECT_THAT(product_ptx(90, F32, true), HasSubstr(".tf32.tf32"));
}

TEST(OperationPtx, OperandsThatCannotLieAlongTheDepthAvoidTensorCores) {
  const auto ptx_of = [](const ops::Tensor& a, ops::Type sums) {
    const ops::Tensor b = ops::Tensor::packed(a.type, {a.columns().size, 64});
    const ops::Tensor c = ops::Tensor::packed(sums, {a.rows().size, 64});
    return PaperGpu(90).ptx_of([&](ops::Plan& plan) { multiply(plan, {a, b, c, {}, true}); });
  };
  EXPECT_THAT(ptx_of(ops::Tensor::packed(F32, {17, 1}), F32), Not(HasSubstr("mma")));
  EXPECT_THAT(ptx_of(ops::Tensor::packed(I8, {17, 1}), I32), Not(HasSubstr("mma")));
  const ops::Tensor one_row_repeated{F32, {{17, 0}, {64, 1}}};
  EXPECT_THAT(ptx_of(one_row_repeated, F32), Not(HasSubstr("mma")));
}

TEST(OperationPtx, AConversionMovesSixteenBytesAtATime) {
  const ops::Tensor source = ops::Tensor::packed(F32, {1024, 1024});
  for (const ops::Tensor& destination : {source, source.transposed()}) {
    const std::string ptx =
        PaperGpu(90).ptx_of([&](ops::Plan& plan) { ops::convert(plan, source, destination); });
    EXPECT_THAT(ptx, testing::ContainsRegex(R"(st\.global\.(v4\.b32|v2\.b64))"));
    EXPECT_THAT(ptx, Not(HasSubstr("st.global.b32")));
  }
}

TEST(OperationPtx, FewLinesMeetPanelsInWideLoadsAndByteProducts) {
  for (const auto& [type, lines] : {std::pair(Q4_0, 1), {Q6_K, 1}, {IQ4_XS, 8}}) {
    ops::Tensor weights = ops::Tensor::packed(type, {1, 1, 2048, 2048});
    weights.is_in_panels = true;
    const ops::Tensor input = ops::Tensor::packed(F32, {1, 1, lines, 2048});
    const std::string ptx = PaperGpu(90).ptx_of(
        [&](ops::Plan& plan) { multiply_weights(plan, {input, {{weights, input}}}); });
    EXPECT_THAT(ptx, HasSubstr("dp4a.u32.s32"));
    EXPECT_THAT(ptx, testing::ContainsRegex(R"(ld\.global(\.nc)?\.(v4\.b32|v2\.b64))"));
    EXPECT_THAT(ptx, Not(HasSubstr(".local")));
  }
}

TEST(OperationPtx, AttentionUsesTensorCores) {
  const ops::Tensor queries = ops::Tensor::packed(F32, {1, 32, 512, 128});
  const ops::Tensor cache = ops::Tensor::packed(F16, {1, 8, 1024, 128});
  const ops::Tensor mask = ops::Tensor::packed(F16, {1, 1, 512, 1024});
  for (const auto& [sm, shape] : {std::pair(75, "m16n8k8"), {90, "m16n8k16"}}) {
    const std::string ptx = PaperGpu(sm).ptx_of(
        [&](ops::Plan& plan) { attend(plan, {queries, cache, cache, queries, mask}); });
    EXPECT_THAT(ptx, HasSubstr(shape));
    EXPECT_THAT(ptx, Not(HasSubstr(".local")));
  }
}

TEST(OperationPtx, FormulasMoveWholeVectors) {
  const ops::Tensor x = ops::Tensor::packed(F32, {{512, true}, 2048});
  for (const ops::Formula& formula :
       {ops::Formula::call("silu", {x}), x / ops::Formula(x).row_sum()}) {
    const std::string ptx =
        PaperGpu(90).ptx_of([&](ops::Plan& plan) { evaluate(plan, formula, x); });
    EXPECT_THAT(ptx, testing::ContainsRegex(R"(st\.global\.(v4\.b32|v2\.b64))"));
    EXPECT_THAT(ptx, Not(HasSubstr(".local")));
  }
}

TEST(OperationPtx, ARotationReadsItsFrequenciesFromOneTable) {
  const ops::Tensor x = ops::Tensor::packed(F32, {1, 7, 32, 64});
  ops::Rotation rotation{x, x, ops::Tensor::packed(I32, {1, 7})};
  for (int pair = 1; pair <= 32; ++pair) rotation.pairs.push_back({1.0F / pair});
  const std::string ptx = PaperGpu(90).ptx_of([&](ops::Plan& plan) { rotate(plan, rotation); });
  EXPECT_THAT(ptx, testing::ContainsRegex(R"(\.(global|const) \.align .*\[128\])"));
  EXPECT_THAT(ptx, Not(HasSubstr(".local")));
}

}  // namespace
}  // namespace plait::test
