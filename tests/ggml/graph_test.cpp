// Fusion and replay.
#include <numeric>

#include "ggml/ggml_test.hpp"

namespace plait::test {
namespace {

using Graphs = GgmlTest;
PLAIT_ON_GGML_DEVICES(Graphs);

auto cached_files() {
  using Files = std::filesystem::recursive_directory_iterator;
  return std::distance(Files(std::getenv("XDG_CACHE_HOME")), Files());
}

ggml_tensor* transformer_layer(Scene& s, ggml_tensor* x, ggml_type type) {
  constexpr int64_t width = 128;
  constexpr int64_t head = 64;
  constexpr int64_t length = 32;
  const int64_t tokens = x->ne[1];
  std::vector<int64_t> places(tokens);
  std::iota(places.begin(), places.end(), 3);
  const auto normed = [&](ggml_tensor* it) {
    return ggml_mul(s, ggml_rms_norm(s, it, 1e-5F), s.leaf({width}));
  };
  const auto times = [&](ggml_tensor* it, int64_t rows) {
    return ggml_mul_mat(s, s.leaf(type, {it->ne[0], rows}), it);
  };
  const auto rotated = [&](ggml_tensor* it) {
    it = ggml_reshape_3d(s, it, head, it->ne[0] / head, tokens);
    return ggml_rope(s, it, s.integers(GGML_TYPE_I32, places), head, 0);
  };
  const auto cached = [&](ggml_tensor* it) {
    ggml_tensor* cache = s.leaf(GGML_TYPE_F16, {head, length});
    return ggml_set_rows(s, cache, ggml_reshape_2d(s, it, head, tokens),
                         s.integers(GGML_TYPE_I64, places));
  };
  ggml_tensor* input = normed(x);
  ggml_tensor* queries = ggml_permute(s, rotated(times(input, width)), 0, 2, 1, 3);
  ggml_tensor* keys = cached(rotated(times(input, head)));
  ggml_tensor* values = cached(ggml_add(s, times(input, head), s.leaf({head})));
  ggml_tensor* mixed = ggml_flash_attn_ext(s, queries, keys, values, nullptr, 0.01F, 0, 0);
  x = ggml_add(s, times(ggml_reshape_2d(s, mixed, width, tokens), width), x);
  input = normed(x);
  ggml_tensor* gate = times(input, 256);
  return ggml_add(
      s, ggml_scale(s, times(ggml_swiglu_split(s, gate, times(input, 256)), width), 0.01F), x);
}

TEST_P(Graphs, TransformerLayersMatchGgml) {
  for (const auto [type, tokens] : {std::pair(GGML_TYPE_Q4_0, 1), {GGML_TYPE_F16, 5}}) {
    const auto build = [&](Scene& s) {
      return std::vector{
          transformer_layer(s, transformer_layer(s, s.leaf({128, tokens}), type), type)};
    };
    EXPECT_LT(error_in(build), 4 * rounded) << tokens;
  }
}

TEST_P(Graphs, ProductsOfOneNormKeepTheirOwnChoices) {
  const auto build = [](Scene& s) {
    ggml_tensor* normed = ggml_mul(s, ggml_rms_norm(s, s.leaf({32}), 1e-5F), s.leaf({32}));
    const auto by_expert = [&](int64_t expert) {
      return ggml_mul_mat_id(s, s.leaf({32, 16, 2}), normed, s.integers(GGML_TYPE_I32, {expert}));
    };
    // The later nodes take the norm's memory, which lets it be fused.
    ggml_tensor* both = ggml_concat(s, by_expert(0), by_expert(1), 0);
    return std::vector{ggml_concat(s, both, ggml_neg(s, s.leaf({32})), 0)};
  };
  EXPECT_LT(error_in(build), exact);
}

TEST_P(Graphs, AProductKeepsThePrecisionThatItsInputAsksFor) {
  const auto build = [](Scene& s) {
    ggml_tensor* product = ggml_mul_mat(s, s.leaf({128, 64}), s.leaf({128, 64}));
    product->op_params[3] = 10;  // As ggml_prec_set_src does for F32, from ggml 0.27 on.
    return std::vector{product};
  };
  EXPECT_LT(error_in(build), exact);
}

TEST_P(Graphs, ViewsOfQuantizedWeightsGiveTheirRows) {
  for (const int64_t first_row : {32, 7}) {
    const auto build = [&](Scene& s) {
      ggml_tensor* all = s.leaf(GGML_TYPE_Q4_0, {64, 160});
      ggml_tensor* part = ggml_view_2d(s, all, 64, 21, all->nb[1], first_row * all->nb[1]);
      return std::vector{ggml_mul_mat(s, all, s.leaf({64})), ggml_mul_mat(s, part, s.leaf({64}))};
    };
    EXPECT_LT(error_in(build), rounded) << first_row;
  }
}

TEST_P(Graphs, AChainLeavesItsInnerResultsUnwritten) {
  Scene s(plait.get());
  ggml_tensor* x = s.leaf({8});
  ggml_tensor* inner = ggml_neg(s, x);
  ggml_tensor* outer = ggml_sqr(s, inner);
  ggml_tensor* later = ggml_sum_rows(s, x);
  ggml_cgraph* graph = ggml_new_graph(s);
  ggml_build_forward_expand(graph, outer);
  ggml_build_forward_expand(graph, later);
  s.allocate({});
  // The sum takes the first element of the inner result, which shows that nothing needs it.
  const ggml_backend_buffer_ptr buffer(ggml_backend_alloc_buffer(plait.get(), 256));
  auto* base = static_cast<char*>(ggml_backend_buffer_get_base(buffer.get()));
  ggml_backend_tensor_alloc(buffer.get(), inner, base);
  ggml_backend_tensor_alloc(buffer.get(), later, base);
  ggml_backend_tensor_alloc(buffer.get(), outer, base + 128);
  const auto inner_end_after = [&](int nodes) {
    ggml_cgraph* slice = ggml_new_graph(s);
    for (int i = 0; i < nodes; ++i) ggml_graph_add_node(slice, ggml_graph_node(graph, i));
    ggml_backend_buffer_clear(buffer.get(), 0);
    EXPECT_EQ(ggml_backend_graph_compute(plait.get(), slice), GGML_STATUS_SUCCESS);
    EXPECT_EQ(values_of(outer).back(), values_of(x).back() * values_of(x).back());
    return values_of(inner).back();
  };
  EXPECT_EQ(inner_end_after(3), 0);
  // In a slice without the sum, a later slice might read it.
  EXPECT_EQ(inner_end_after(2), -values_of(x).back());
}

// Random nodes that share memory, some in place, of which any might be fused wrongly.
TEST_P(Graphs, RandomGraphsMatchGgml) {
  for (unsigned seed = 0; seed < 6; ++seed) {
    const auto build = [&](Scene& s) {
      std::mt19937 dice(seed);
      std::vector<ggml_tensor*> made{ggml_neg(s, s.leaf({32, 2}))};
      const auto recent = [&] { return made.rbegin()[dice() % 2 * (dice() % 4) % made.size()]; };
      while (made.size() < 24) {
        ggml_tensor* a = recent();
        ggml_tensor* b = recent();
        switch (dice() % 6) {
          case 0:
            made.push_back(ggml_mul(s, ggml_rms_norm(s, a, 1e-3F), s.leaf({32})));
            break;
          case 1:
            made.push_back(ggml_add(s, a, b));
            break;
          case 2:
            made.push_back(ggml_add_inplace(s, a, b));
            break;
          case 3:
            made.push_back(ggml_swiglu_split(s, a, b));
            break;
          default:
            made.push_back(ggml_mul_mat(s, s.leaf({32, 32}), a));
        }
      }
      return std::vector{made[11], made[22], made[23]};
    };
    EXPECT_LT(error_in(build), 1e-5) << seed;
  }
}

TEST_P(Graphs, AReplaySeesNewContentsAndAChangedGraphIsPlannedAgain) {
  Scene s(plait.get());
  ggml_tensor* x = s.leaf({1});
  ggml_tensor* y = ggml_scale(s, x, 2);
  s.allocate({y});
  const uint64_t count = ggml_backend_plait_graph_count();
  for (const float value : {1, 2, 3, 4, 5}) {
    ggml_backend_tensor_set(x, &value, 0, sizeof value);
    EXPECT_THAT(s.compute(), testing::ElementsAre(2 * value));
  }
  EXPECT_EQ(ggml_backend_plait_graph_count(), count + 5);
  y->op_params[0] = std::bit_cast<int32_t>(3.0F);
  EXPECT_THAT(s.compute(), testing::ElementsAre(15));
}

TEST_P(Graphs, NothingIsCompiledAgainAsSizesGrow) {
  const auto attend = [&](int64_t length) {
    const auto build = [&](Scene& s) {
      ggml_tensor* scores = ggml_add(s, s.leaf({length, 3, 2}), s.leaf({length, 3}));
      return std::vector{ggml_soft_max(s, scores)};
    };
    EXPECT_LT(error_in(build), exact);
    return cached_files();
  };
  const auto files = attend(256);
  EXPECT_EQ(attend(4096), files);
}

TEST_P(Graphs, FewKernelsServeAProductOfAnyLength) {
  const auto multiply = [&](int64_t length) {
    const auto build = [&](Scene& s) {
      return std::vector{ggml_mul_mat(s, s.leaf(GGML_TYPE_F16, {64, 576}), s.leaf({64, length}))};
    };
    EXPECT_LT(error_in(build), rounded);
    return cached_files();
  };
  const auto before = cached_files();
  const auto for_one = multiply(20) - before;
  for (const int64_t length : {33, 50, 75, 110, 150, 200, 300, 400}) multiply(length);
  EXPECT_LE(multiply(512) - before, 6 * for_one);
}

TEST_P(Graphs, EmptyTensorsAreSkipped) {
  const auto build = [](Scene& s) {
    ggml_tensor* nothing = ggml_sqr(s, s.leaf({4, 0}));
    return std::vector{ggml_concat(s, nothing, s.leaf({4, 2}), 1)};
  };
  EXPECT_EQ(error_in(build), 0);
}

TEST_P(Graphs, WhatIsNotUnderstoodIsDeclinedAndNamedOnce) {
  Scene s(plait.get());
  ggml_tensor* node = ggml_cos(s, s.leaf({4}));
  EXPECT_TRUE(ggml_backend_supports_op(plait.get(), node));
  testing::internal::CaptureStderr();
  node->op_params[9] = 1;
  EXPECT_FALSE(ggml_backend_supports_op(plait.get(), node));
  node->op_params[9] = 0;
  node->src[3] = node->src[0];
  EXPECT_FALSE(ggml_backend_supports_op(plait.get(), node));
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_THAT(log, testing::ContainsRegex("COS.*parameter 9"));
  EXPECT_EQ(std::ranges::count(log, '\n'), 1);
  EXPECT_EQ(ggml_backend_graph_compute(plait.get(), s.allocate({node})), GGML_STATUS_FAILED);
}

}  // namespace
}  // namespace plait::test
