// Devices, buffers, transfers and events.
#include <numeric>

#include "ggml/ggml_test.hpp"

namespace plait::test {
namespace {

class Buffers : public GgmlTest {
 protected:
  ggml_backend_dev_t device() const { return ggml_backend_get_device(plait.get()); }
  ggml_backend_buffer_ptr allocate(size_t size) const {
    return ggml_backend_buffer_ptr(ggml_backend_alloc_buffer(plait.get(), size));
  }
};
PLAIT_ON_GGML_DEVICES(Buffers);

TEST_P(Buffers, ADeviceDescribesItself) {
  ggml_backend_dev_props properties;
  ggml_backend_dev_get_props(device(), &properties);
  EXPECT_EQ(properties.name, "Plait" + std::to_string(GetParam()));
  EXPECT_GT(properties.memory_free, 0U);
  EXPECT_LE(properties.memory_free, properties.memory_total);
  EXPECT_EQ(properties.caps.host_buffer, ggml_backend_dev_host_buffer_type(device()) != nullptr);
  EXPECT_TRUE(ggml_backend_is_plait(plait.get()));
  EXPECT_FALSE(ggml_backend_is_plait(reference.get()));
  EXPECT_EQ(ggml_backend_plait_init(1000), nullptr);
}

TEST_P(Buffers, RunningOutOfMemoryGivesNull) {
  EXPECT_EQ(allocate(size_t{1} << 50), nullptr);
  EXPECT_EQ(allocate(SIZE_MAX), nullptr);
  EXPECT_NE(allocate(1024), nullptr);
}

TEST_P(Buffers, TensorsMayLieBeyondFourGibibytes) {
  constexpr size_t far = size_t{1} << 32;
  const ggml_backend_buffer_ptr buffer = allocate(far + 4096);
  ASSERT_NE(buffer, nullptr);
  auto* base = static_cast<char*>(ggml_backend_buffer_get_base(buffer.get()));
  const Scene scene(plait.get());
  ggml_tensor* near = ggml_new_tensor_1d(scene, GGML_TYPE_F32, 3);
  ggml_tensor* squares = ggml_sqr(scene, near);
  ggml_backend_tensor_alloc(buffer.get(), near, base);
  ggml_backend_tensor_alloc(buffer.get(), squares, base + far);
  ggml_backend_tensor_set(near, std::array{2.0F, 3.0F, 4.0F}.data(), 0, 12);
  ggml_cgraph* graph = ggml_new_graph(scene);
  ggml_build_forward_expand(graph, squares);
  ASSERT_EQ(ggml_backend_graph_compute(plait.get(), graph), GGML_STATUS_SUCCESS);
  EXPECT_THAT(values_of(squares), testing::ElementsAre(4, 9, 16));
  EXPECT_THAT(values_of(near), testing::ElementsAre(2, 3, 4));
}

TEST_P(Buffers, RepackedWeightsLookUnchangedToGgml) {
  const auto story = [](ggml_backend_t backend) {
    Scene scene(backend);
    ggml_tensor* weights = scene.leaf(GGML_TYPE_Q4_0, {64, 170});
    ggml_tensor* twin = scene.leaf(GGML_TYPE_Q4_0, {64, 170});
    scene.allocate({ggml_mul_mat(scene, weights, scene.leaf({64, 2}))});
    std::vector<std::vector<uint8_t>> seen{bytes_of(weights)};
    std::vector<float> results = scene.compute();
    const auto note = [&] {
      seen.push_back(bytes_of(weights));
      std::ranges::copy(scene.compute(), std::back_inserter(results));
    };
    ggml_backend_tensor_copy(twin, weights);
    note();
    ggml_backend_tensor_set(weights, seen[0].data(), 36, 360);
    note();
    ggml_backend_tensor_memset(weights, 0, 720, 36);
    note();
    ggml_backend_tensor_get(twin, seen.emplace_back(50).data(), 100, 50);
    return std::pair(seen, results);
  };
  const auto [bytes, results] = story(plait.get());
  const auto [expected_bytes, expected_results] = story(reference.get());
  EXPECT_EQ(bytes, expected_bytes);
  EXPECT_LT(error_of(results, expected_results), rounded);
}

TEST_P(Buffers, LargeWeightsAreRepackedInParts) {
  const auto story = [](ggml_backend_t backend) {
    Scene scene(backend);
    ggml_tensor* weights = scene.leaf(GGML_TYPE_Q8_0, {1024, 8005});
    scene.allocate({ggml_mul_mat(scene, weights, scene.leaf({1024, 1}))});
    const std::vector<float> results = scene.compute();
    return std::pair(bytes_of(weights), results);
  };
  const auto [bytes, results] = story(plait.get());
  const auto [expected_bytes, expected_results] = story(reference.get());
  EXPECT_TRUE(bytes == expected_bytes);
  EXPECT_LT(error_of(results, expected_results), rounded);
}

TEST_P(Buffers, AResultMayTakeThePlaceOfRepackedWeights) {
  const ggml_backend_buffer_ptr buffer = allocate(1 << 14);
  auto* base = static_cast<char*>(ggml_backend_buffer_get_base(buffer.get()));
  Scene scene(plait.get());
  ggml_tensor* input = scene.leaf({64});
  scene.allocate({});
  ggml_tensor* weights = ggml_new_tensor_2d(scene, GGML_TYPE_Q8_0, 64, 32);
  ggml_backend_tensor_alloc(buffer.get(), weights, base);
  const auto compute_at = [&](ggml_tensor* node, size_t offset) {
    ggml_backend_tensor_alloc(buffer.get(), node, base + offset);
    ggml_cgraph* graph = ggml_new_graph(scene);
    ggml_build_forward_expand(graph, node);
    EXPECT_EQ(ggml_backend_graph_compute(plait.get(), graph), GGML_STATUS_SUCCESS);
    return values_of(node);
  };
  compute_at(ggml_mul_mat(scene, weights, input), 1 << 13);
  EXPECT_EQ(compute_at(ggml_dup(scene, input), 0), values_of(input));
}

// llama.cpp may free its output without waiting.
TEST_P(Buffers, ACopyToOrdinaryMemoryEndsWithinItsCall) {
  Scene scene(plait.get());
  ggml_tensor* result = ggml_cos(scene, scene.leaf({1 << 22}));
  ggml_backend_graph_compute_async(plait.get(), scene.allocate({result}));
  float first = 2;
  ggml_backend_tensor_get_async(plait.get(), result, &first, 0, sizeof first);
  EXPECT_LE(first, 1);
  ggml_backend_synchronize(plait.get());
}

TEST_P(Buffers, WeightsTakeLittleMoreRoomThanInTheirFile) {
  const Scene scene(plait.get());
  for (const int64_t rows : {1, 17, 161, 4096}) {
    ggml_tensor* weights = ggml_new_tensor_2d(scene, GGML_TYPE_Q4_K, 1024, rows);
    EXPECT_LE(ggml_backend_buft_get_alloc_size(ggml_backend_dev_buffer_type(device()), weights),
              1.1 * ggml_nbytes(weights));
  }
}

TEST_P(Buffers, CopiesAndEventsOrderTwoBackEnds) {
  const ggml_backend_ptr other(ggml_backend_plait_init(GetParam()));
  Scene scene(plait.get());
  std::vector<float> sent(1 << 20);
  std::iota(sent.begin(), sent.end(), 0.0F);
  ggml_tensor* first = scene.leaf({1 << 20});
  ggml_tensor* second = scene.leaf({1 << 20});
  scene.allocate({});
  ggml_backend_event_t event = ggml_backend_event_new(device());
  ggml_backend_event_synchronize(event);

  std::vector<float> received(sent.size());
  ggml_backend_tensor_set_async(plait.get(), first, sent.data(), 0, ggml_nbytes(first));
  ggml_backend_tensor_copy_async(plait.get(), other.get(), first, second);
  ggml_backend_tensor_get_async(other.get(), second, received.data(), 0, ggml_nbytes(second));
  ggml_backend_event_record(event, other.get());
  ggml_backend_event_wait(plait.get(), event);
  ggml_backend_synchronize(plait.get());
  EXPECT_TRUE(received == sent);
  ggml_backend_event_free(event);
}

}  // namespace
}  // namespace plait::test
