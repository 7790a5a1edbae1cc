// A case or two of each family against ggml's CPU back end.
#include "ggml/ggml_test.hpp"

namespace plait::test {
namespace {

class Operations : public GgmlTest {
 protected:
  double error_in(const std::function<ggml_tensor*(Scene&)>& build) {
    return GgmlTest::error_in([&](Scene& s) { return std::vector{build(s)}; });
  }
};
PLAIT_ON_GGML_DEVICES(Operations);

#define EXPECT_LIKE_GGML(limit, ...) \
  EXPECT_LT(error_in([&](Scene& s) { return __VA_ARGS__; }), limit)

ggml_tensor* permuted(Scene& s, const std::vector<int64_t>& sizes) {
  return ggml_permute(s, s.leaf(sizes), 0, 2, 1, 3);
}

TEST_P(Operations, OnElements) {
  EXPECT_LIKE_GGML(exact, ggml_sub(s, s.leaf({10, 6, 4, 2}), s.leaf({5, 1, 2, 2})));
  EXPECT_LIKE_GGML(exact, ggml_tanh(s, ggml_scale_bias(s, s.leaf({33, 3}), 3, 0.1F)));
  EXPECT_LIKE_GGML(1e-6, ggml_geglu_swapped(s, s.leaf({70, 3})));
  EXPECT_LIKE_GGML(exact, ggml_swiglu_oai(s, s.leaf({9, 3}), s.leaf({9, 3}), 1.7F, 0.5F));
  EXPECT_LIKE_GGML(exact, ggml_tri(s, s.leaf({7, 7, 2}), GGML_TRI_TYPE_LOWER));
  EXPECT_LIKE_GGML(exact, ggml_timestep_embedding(s, s.leaf({3}), 11, 1000));
}

TEST_P(Operations, OnRows) {
  EXPECT_LIKE_GGML(exact, ggml_norm(s, permuted(s, {100, 3, 2}), 1e-3F));
  EXPECT_LIKE_GGML(exact, ggml_group_norm(s, s.leaf({5, 4, 7, 2}), 3, 1e-3F));
  EXPECT_LIKE_GGML(exact,
                   ggml_soft_max_ext(s, s.leaf({50, 3, 6}), s.leaf(GGML_TYPE_F16, {50, 8}), 2, 8));
  EXPECT_LIKE_GGML(exact, ggml_sum(s, s.leaf({50, 3, 6})));
  EXPECT_LIKE_GGML(exact, ggml_argmax(s, s.leaf({500, 4})));
  EXPECT_LIKE_GGML(exact, ggml_argsort(s, s.leaf({60, 3}), GGML_SORT_ORDER_DESC));
}

TEST_P(Operations, ThatCopy) {
  EXPECT_LIKE_GGML(exact,
                   ggml_cont_2d(s, ggml_cast(s, permuted(s, {6, 5, 4}), GGML_TYPE_F16), 8, 15));
  EXPECT_LIKE_GGML(exact, ggml_repeat_4d(s, s.leaf({3, 1, 2}), 6, 4, 2, 2));
  EXPECT_LIKE_GGML(exact, ggml_pad_ext(s, s.leaf({5, 4}), 1, 2, 3, 0, 0, 1, 0, 0));
  EXPECT_LIKE_GGML(exact, ggml_roll(s, s.leaf({5, 4}), 2, -1, 0, 0));
  EXPECT_LIKE_GGML(exact, ggml_acc(s, s.leaf({8, 6}), s.leaf({3, 2}), 32, 192, 192, 40));
  EXPECT_LIKE_GGML(exact, ggml_get_rows(s, s.leaf(GGML_TYPE_Q8_0, {64, 32}),
                                        s.integers(GGML_TYPE_I32, {31, 0, 7})));
}

TEST_P(Operations, ThatRotate) {
  EXPECT_LIKE_GGML(
      1e-8, ggml_rope_ext(s, s.leaf({48, 3, 2}), s.integers(GGML_TYPE_I32, {5, 90}), nullptr, 32,
                          GGML_ROPE_TYPE_NEOX, 64, 1000, 0.5F, 0.7F, 1.2F, 8, 1));
  std::array sections{4, 2, 2, 0};
  EXPECT_LIKE_GGML(
      1e-8,
      ggml_rope_multi(s, s.leaf({16, 3, 1}), s.integers(GGML_TYPE_I32, {5, 9, 30, 2}), nullptr, 16,
                      sections.data(), GGML_ROPE_TYPE_IMROPE, 0, 100, 1, 0, 1, 0, 0));
}

TEST_P(Operations, ThatMultiply) {
  EXPECT_LIKE_GGML(rounded, ggml_mul_mat(s, s.leaf(GGML_TYPE_IQ3_S, {256, 16}), s.leaf({256, 1})));
  EXPECT_LIKE_GGML(rounded, ggml_mul_mat_id(s, s.leaf(GGML_TYPE_Q8_0, {64, 16, 4}),
                                            s.leaf({64, 1, 1}), s.integers(GGML_TYPE_I32, {3, 1})));
  EXPECT_LIKE_GGML(rounded, ggml_out_prod(s, s.leaf({20, 5}), s.leaf({7, 5})));
  EXPECT_LIKE_GGML(rounded,
                   ggml_conv_1d(s, s.leaf(GGML_TYPE_F16, {3, 4, 6}), s.leaf({30, 4}), 2, 1, 1));
  EXPECT_LIKE_GGML(rounded, ggml_conv_2d_direct(s, s.leaf({3, 2, 4, 6}), s.leaf({9, 8, 4, 2}), 2, 1,
                                                1, 2, 1, 2));
}

TEST_P(Operations, OnWindows) {
  EXPECT_LIKE_GGML(exact, ggml_pool_2d(s, s.leaf({9, 8, 3}), GGML_OP_POOL_MAX, 3, 2, 2, 1, 1, 1));
  EXPECT_LIKE_GGML(exact, ggml_pool_1d(s, s.leaf({11, 3}), GGML_OP_POOL_AVG, 3, 2, 1));
  EXPECT_LIKE_GGML(exact, ggml_conv_2d_dw_direct(s, s.leaf({3, 2, 1, 4}), s.leaf({9, 8, 4, 2}), 2,
                                                 1, 1, 0, 1, 2));
}

TEST_P(Operations, OfStateSpaceModels) {
  EXPECT_LIKE_GGML(exact, ggml_ssm_conv(s, s.leaf({9, 20, 2}), s.leaf({4, 20})));
  const auto tokens = [](Scene& s) { return s.leaf({64, 2, 6}); };
  const auto states = [](Scene& s) { return s.leaf({8192, 2}); };
  EXPECT_LIKE_GGML(exact, ggml_gated_linear_attn(s, tokens(s), tokens(s), tokens(s), tokens(s),
                                                 states(s), 0.5F));
  EXPECT_LIKE_GGML(exact, ggml_rwkv_wkv6(s, tokens(s), tokens(s), tokens(s), s.leaf({64, 2}),
                                         tokens(s), states(s)));
  EXPECT_LIKE_GGML(exact, ggml_rwkv_wkv7(s, tokens(s), tokens(s), tokens(s), tokens(s), tokens(s),
                                         tokens(s), states(s)));
}

TEST_P(Operations, StoreNoRowsIfGivenNone) {
  EXPECT_LIKE_GGML(exact,
                   ggml_set_rows(s, s.leaf({8, 3}), s.leaf({8, 0}), s.integers(GGML_TYPE_I64, {})));
}

// Values of few bits often lie halfway between two codes.
TEST_P(Operations, BreakTiesInQuantizingAsGgmlDoes) {
  const auto coarse = [](Scene& s) {
    return ggml_cast(s, ggml_scale(s, s.leaf({256, 256}), 150), GGML_TYPE_BF16);
  };
  EXPECT_LIKE_GGML(exact, ggml_cast(s, coarse(s), GGML_TYPE_Q4_0));
}

TEST_P(Operations, ThatResample) {
  EXPECT_LIKE_GGML(exact, ggml_pad_reflect_1d(s, s.leaf({9, 3}), 4, 2));
  for (const uint32_t mode :
       {0U, 1U, 2U | GGML_SCALE_FLAG_ALIGN_CORNERS, 1U | GGML_SCALE_FLAG_ANTIALIAS})
    EXPECT_LIKE_GGML(exact, ggml_interpolate(s, s.leaf({5, 23, 2}), 12, 7, 4, 1, mode)) << mode;
  EXPECT_LIKE_GGML(exact, ggml_conv_transpose_1d(s, s.leaf({11, 3, 4}), s.leaf({6, 4}), 2, 0, 1));
  EXPECT_LIKE_GGML(rounded, ggml_conv_transpose_2d_p0(s, s.leaf(GGML_TYPE_F16, {3, 2, 5, 4}),
                                                      s.leaf({6, 7, 4}), 2));
}

TEST_P(Operations, ThatGoStepByStep) {
  EXPECT_LIKE_GGML(exact, ggml_cumsum(s, s.leaf({301, 3})));
  EXPECT_LIKE_GGML(exact,
                   ggml_solve_tri(s, s.leaf({5, 5, 2}), s.leaf({11, 5, 2}), true, true, false));
  EXPECT_LIKE_GGML(exact,
                   ggml_get_rows_back(s, s.leaf({21, 3}), s.integers(GGML_TYPE_I32, {4, 0, 4}),
                                      s.leaf({21, 6})));
}

}  // namespace
}  // namespace plait::test
