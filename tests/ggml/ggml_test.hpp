#pragma once

#include <random>

#include <ggml-cpp.h>
#include <ggml-plait.h>
#include <gmock/gmock.h>

namespace plait::test {

// Tensors and a graph on one back end. Two that are built alike get the same random contents.
class Scene {
 public:
  explicit Scene(ggml_backend_t backend);

  operator ggml_context*() const { return nodes_.get(); }
  ggml_backend_t backend() const { return backend_; }

  // With random contents, in a buffer of weights.
  ggml_tensor* leaf(ggml_type type, std::vector<int64_t> sizes);
  ggml_tensor* leaf(std::vector<int64_t> sizes) { return leaf(GGML_TYPE_F32, std::move(sizes)); }
  ggml_tensor* integers(ggml_type type, const std::vector<int64_t>& values);

  // Makes the nodes share memory, as a program's do. Returns the graph.
  ggml_cgraph* allocate(const std::vector<ggml_tensor*>& outputs);
  // All outputs, one after another.
  std::vector<float> compute();

 private:
  ggml_backend_t backend_;
  ggml_context_ptr leaves_;
  ggml_context_ptr nodes_;
  ggml_backend_buffer_ptr buffer_;
  ggml_gallocr_ptr allocator_;
  std::vector<std::pair<ggml_tensor*, std::vector<uint8_t>>> contents_;
  std::vector<ggml_tensor*> outputs_;
  ggml_cgraph* graph_ = nullptr;
  std::mt19937 engine_;
};

std::vector<uint8_t> bytes_of(const ggml_tensor* tensor);
std::vector<float> values_of(const ggml_tensor* tensor);
// The squared error, relative to the square of what is expected.
double error_of(const std::vector<float>& actual, const std::vector<float>& expected);

// On each of Plait's devices.
class GgmlTest : public testing::TestWithParam<size_t> {
 protected:
  using Build = std::function<std::vector<ggml_tensor*>(Scene&)>;
  static constexpr double exact = 1e-9;
  static constexpr double rounded = 5e-4;  // With halves or quantized inputs.

  GgmlTest();

  // Of Plait's outputs against those of ggml's CPU back end.
  double error_in(const Build& build);

  ggml_backend_ptr plait;
  ggml_backend_ptr reference;
};

#define PLAIT_ON_GGML_DEVICES(Suite) \
  INSTANTIATE_TEST_SUITE_P(          \
      On, Suite, testing::Range<size_t>(0, ggml_backend_reg_dev_count(ggml_backend_plait_reg())))

}  // namespace plait::test
