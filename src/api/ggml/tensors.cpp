#include "api/ggml/tensors.hpp"

#include <algorithm>
#include <numeric>

#include "ops/codebooks.hpp"

namespace plait::ggml {
namespace {

using ops::Misfit;

ops::Dimension dimension(int64_t size, size_t stride_bytes, size_t unit_bytes, int64_t scale) {
  ops::expect(size == 1 || stride_bytes % unit_bytes == 0, Misfit::Aspect::Layout,
              "A stride of {} bytes is no multiple of {}.", stride_bytes, unit_bytes);
  const auto stride = static_cast<int64_t>(stride_bytes / unit_bytes) * scale;
  return {{size, size != 1}, {stride, stride > 1}};
}

}  // namespace

bool is_empty(const abi::Tensor& tensor) {
  return std::ranges::count(tensor.ne, 0) != 0;
}

bool is_weight(const abi::Tensor& tensor) {
  abi::Buffer* buffer = root_of(tensor).buffer;
  return buffer != nullptr && host().ggml_backend_buffer_get_usage(buffer) == abi::Usage::Weights;
}

// No two of Plait's buffers have the same addresses, even on different devices.
bool overlap(const abi::Tensor& a, const abi::Tensor& b) {
  const abi::Tensor& lower = a.data < b.data ? a : b;
  return static_cast<size_t>(std::max(a.data, b.data) - lower.data) < host().ggml_nbytes(&lower);
}

bool lie_alike(const abi::Tensor& a, const abi::Tensor& b) {
  return a.data == b.data && a.type == b.type && a.ne == b.ne && a.nb == b.nb;
}

std::string_view operation_of(const abi::Tensor& node) {
  return host().ggml_op_desc(&node);
}

std::optional<ops::Type> type_of(const abi::Tensor& tensor) {
  using enum ops::Type;
  // The GGUF format fixes these numbers.
  static constexpr auto types = std::to_array<std::pair<int, ops::Type>>(
      {{0, F32},     {1, F16},     {2, Q4_0},     {3, Q4_1},    {6, Q5_0},   {7, Q5_1},
       {8, Q8_0},    {10, Q2_K},   {11, Q3_K},    {12, Q4_K},   {13, Q5_K},  {14, Q6_K},
       {20, IQ4_NL}, {23, IQ4_XS}, {24, I8},      {25, I16},    {26, I32},   {27, I64},
       {28, F64},    {30, BF16},   {39, MXFP4},   {40, NVFP4},  {41, Q1_0},  {42, Q2_0},
       {34, TQ1_0},  {35, TQ2_0},  {16, IQ2_XXS}, {17, IQ2_XS}, {22, IQ2_S}, {18, IQ3_XXS},
       {21, IQ3_S},  {19, IQ1_S},  {29, IQ1_M}});
  const auto found = std::ranges::find(types, tensor.type, &std::pair<int, ops::Type>::first);
  return found != types.end() ? std::optional(found->second) : std::nullopt;
}

ops::Tensor layout_of(const abi::Tensor& tensor) {
  const std::optional<ops::Type> type = type_of(tensor);
  ops::expect(type.has_value(), Misfit::Aspect::Type, "Plait does not know the type {}.",
              host().ggml_type_name(tensor.type));
  const int bytes = block_bytes(*type);
  ops::expect(std::cmp_equal(bytes, host().ggml_type_size(tensor.type)) &&
                  block_size(*type) == host().ggml_blck_size(tensor.type),
              Misfit::Aspect::Type, "This ggml has other blocks of {}.", name_of(*type));
  if (needs_codebook(*type)) {
    learn_codebook(*type, [&](const uint8_t* block, float* values) {
      host().ggml_get_type_traits(tensor.type)->to_float(block, values, block_size(*type));
    });
  }
  ops::expect(tensor.view_offs % bytes == 0, Misfit::Aspect::Layout,
              "A view starts in the middle of an element or block.");
  ops::Tensor layout{*type};
  for (size_t d = 4; d-- > 0;) {
    layout.dimensions.push_back(
        dimension(tensor.ne[d], tensor.nb[d], bytes, d == 0 ? 1 : block_size(*type)));
  }
  expect_whole_blocks(layout, "a tensor");
  return layout;
}

ops::Tensor layout_in_words(const abi::Tensor& tensor) {
  const size_t bytes = host().ggml_type_size(tensor.type);
  const size_t word = std::gcd(bytes, 4);
  ops::Tensor layout{word == 4 ? ops::Type::U32 : word == 2 ? ops::Type::U16 : ops::Type::U8};
  for (size_t d = 4; d-- > 0;) {
    const int64_t size = tensor.ne[d] / (d == 0 ? host().ggml_blck_size(tensor.type) : 1);
    layout.dimensions.push_back(dimension(size, tensor.nb[d], word, 1));
  }
  layout.dimensions.push_back({static_cast<int64_t>(bytes / word), 1});
  return layout;
}

ops::Tensor with_fixed_size(ops::Tensor tensor, size_t axis) {
  tensor.dimensions[axis].size.varies = false;
  return tensor;
}

ops::Tensor with_fixed_columns(ops::Tensor tensor) {
  ops::Extent& row_stride = tensor.dimensions[tensor.rank() - 2].stride;
  if (row_stride.value == tensor.columns().size.value) row_stride.varies = false;
  tensor.dimensions.back().size.varies = false;
  return tensor;
}

ops::Tensor with_fixed_layout(ops::Tensor tensor) {
  for (auto& [size, stride] : tensor.dimensions) size.varies = stride.varies = false;
  return tensor;
}

}  // namespace plait::ggml
