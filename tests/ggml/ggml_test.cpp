#include "ggml/ggml_test.hpp"

#include <cstring>

namespace plait::test {
namespace {

ggml_context* make_context() {
  return ggml_init({.mem_size = 1 << 20, .no_alloc = true});
}

}  // namespace

Scene::Scene(ggml_backend_t backend)
    : backend_(backend), leaves_(make_context()), nodes_(make_context()) {}

ggml_tensor* Scene::leaf(ggml_type type, std::vector<int64_t> sizes) {
  ggml_tensor* tensor = ggml_new_tensor(leaves_.get(), type, sizes.size(), sizes.data());
  std::vector<float> values(ggml_nelements(tensor));
  for (float& value : values) value = std::uniform_real_distribution(-1.0F, 1.0F)(engine_);
  std::vector<uint8_t> bytes(ggml_nbytes(tensor));
  const std::vector<float> importance(sizes[0], 1);
  if (!values.empty()) {
    ggml_quantize_chunk(type, values.data(), bytes.data(), 0, ggml_nrows(tensor), sizes[0],
                        importance.data());
  }
  contents_.emplace_back(tensor, std::move(bytes));
  return tensor;
}

ggml_tensor* Scene::integers(ggml_type type, const std::vector<int64_t>& values) {
  ggml_tensor* tensor = ggml_new_tensor_1d(leaves_.get(), type, std::ssize(values));
  std::vector<uint8_t> bytes(ggml_nbytes(tensor));
  const size_t size = ggml_type_size(type);
  for (size_t i = 0; i < values.size(); ++i) std::memcpy(&bytes[i * size], &values[i], size);
  contents_.emplace_back(tensor, std::move(bytes));
  return tensor;
}

ggml_cgraph* Scene::allocate(const std::vector<ggml_tensor*>& outputs) {
  buffer_.reset(ggml_backend_alloc_ctx_tensors(leaves_.get(), backend_));
  if (buffer_) ggml_backend_buffer_set_usage(buffer_.get(), GGML_BACKEND_BUFFER_USAGE_WEIGHTS);
  for (const auto& [tensor, bytes] : contents_)
    ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
  outputs_ = outputs;
  graph_ = ggml_new_graph(*this);
  for (ggml_tensor* output : outputs) {
    ggml_set_output(output);
    ggml_build_forward_expand(graph_, output);
  }
  allocator_.reset(ggml_gallocr_new(ggml_backend_get_default_buffer_type(backend_)));
  EXPECT_TRUE(ggml_gallocr_alloc_graph(allocator_.get(), graph_));
  return graph_;
}

std::vector<float> Scene::compute() {
  EXPECT_EQ(ggml_backend_graph_compute(backend_, graph_), GGML_STATUS_SUCCESS);
  std::vector<float> all;
  for (const ggml_tensor* output : outputs_)
    std::ranges::copy(values_of(output), std::back_inserter(all));
  return all;
}

std::vector<uint8_t> bytes_of(const ggml_tensor* tensor) {
  std::vector<uint8_t> bytes(ggml_nbytes(tensor));
  ggml_backend_tensor_get(tensor, bytes.data(), 0, bytes.size());
  return bytes;
}

std::vector<float> values_of(const ggml_tensor* tensor) {
  const std::vector<uint8_t> bytes = bytes_of(tensor);
  std::vector<float> values(ggml_nelements(tensor));
  if (tensor->type == GGML_TYPE_F32) {
    std::memcpy(values.data(), bytes.data(), bytes.size());
  } else if (tensor->type == GGML_TYPE_I32) {
    std::copy_n(reinterpret_cast<const int32_t*>(bytes.data()), values.size(), values.begin());
  } else {
    ggml_get_type_traits(tensor->type)->to_float(bytes.data(), values.data(), std::ssize(values));
  }
  return values;
}

double error_of(const std::vector<float>& actual, const std::vector<float>& expected) {
  EXPECT_EQ(actual.size(), expected.size());
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < expected.size(); ++i) {
    error += std::pow(actual.at(i) - expected[i], 2);
    size += std::pow(expected[i], 2);
  }
  return error / size;
}

GgmlTest::GgmlTest() : plait(ggml_backend_plait_init(GetParam())) {
  if (ggml_backend_reg_count() == 0) ggml_backend_load_all();
  reference.reset(ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, nullptr));
}

double GgmlTest::error_in(const Build& build) {
  const auto results_on = [&](ggml_backend_t backend) {
    Scene scene(backend);
    scene.allocate(build(scene));
    return scene.compute();
  };
  return error_of(results_on(plait.get()), results_on(reference.get()));
}

}  // namespace plait::test
