#include "ops/tensor.hpp"

#include <algorithm>
#include <numeric>

#include "ops/codebooks.hpp"
#include "ops/counting.hpp"

namespace plait::ops {
namespace {

struct TypeInfo {
  std::string_view name;
  int bits;  // Of a block.
  int block = 1;
};

// clang-format off
constexpr auto types = std::to_array<TypeInfo>({
    {"U4", 4}, {"U8", 8}, {"U16", 16}, {"U32", 32}, {"U64", 64},
    {"I4", 4}, {"I8", 8}, {"I16", 16}, {"I32", 32}, {"I64", 64},
    {"F8E4M3", 8}, {"F8E5M2", 8}, {"F16", 16}, {"F32", 32}, {"F64", 64}, {"BF16", 16},
    {"C64", 64}, {"C128", 128},
    {"Q4_0", 8 * 18, 32}, {"Q4_1", 8 * 20, 32}, {"Q5_0", 8 * 22, 32}, {"Q5_1", 8 * 24, 32},
    {"Q8_0", 8 * 34, 32}, {"IQ4_NL", 8 * 18, 32}, {"MXFP4", 8 * 17, 32},
    {"Q2_K", 8 * 84, 256}, {"Q3_K", 8 * 110, 256}, {"Q4_K", 8 * 144, 256}, {"Q5_K", 8 * 176, 256},
    {"Q6_K", 8 * 210, 256}, {"IQ4_XS", 8 * 136, 256},
    {"Q1_0", 8 * 18, 128}, {"Q2_0", 8 * 18, 64}, {"TQ1_0", 8 * 54, 256}, {"TQ2_0", 8 * 66, 256},
    {"NVFP4", 8 * 36, 64},
    {"IQ2_XXS", 8 * 66, 256}, {"IQ2_XS", 8 * 74, 256}, {"IQ2_S", 8 * 82, 256},
    {"IQ3_XXS", 8 * 98, 256}, {"IQ3_S", 8 * 110, 256}, {"IQ1_S", 8 * 50, 256}, {"IQ1_M", 8 * 56, 256},
});
// clang-format on

// How far a tensor reaches in bits, apart from its steps by multiples of `period`.
int64_t reach_within(const Tensor& tensor, int64_t period) {
  const int bits = bits_of(tensor.type);
  int64_t reach = bits;
  for (const auto& [size, stride] : tensor.dimensions) {
    if (stride.value * bits % period != 0) reach += (size.value - 1) * stride.value * bits;
  }
  return reach;
}

}  // namespace

std::string_view name_of(Type type) {
  return types[static_cast<size_t>(type)].name;
}

int bits_of(Type type) {
  return pieces(types[static_cast<size_t>(type)].bits, block_size(type));
}

int block_size(Type type) {
  return types[static_cast<size_t>(type)].block;
}

int block_bytes(Type type) {
  return pieces(types[static_cast<size_t>(type)].bits, 8);
}

Tensor Tensor::packed(Type type, std::span<const Extent> shape) {
  Tensor tensor{type, std::vector<Dimension>(shape.size())};
  Extent stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride = stride * shape[axis]) {
    tensor.dimensions[axis] = {shape[axis], stride};
  }
  return tensor;
}

std::vector<int64_t> Tensor::shape() const {
  std::vector<int64_t> sizes(rank());
  std::ranges::transform(dimensions, sizes.begin(), [](Dimension it) { return it.size.value; });
  return sizes;
}

int64_t Tensor::span() const {
  int64_t last = 0;
  for (const auto& [size, stride] : dimensions) last += (size.value - 1) * stride.value;
  return last + 1;
}

int64_t Tensor::bytes() const {
  return pieces(span() / block_size(type) * types[static_cast<size_t>(type)].bits, 8);
}

bool Tensor::has_strides_of(const Tensor& other) const {
  return std::ranges::equal(dimensions, other.dimensions, [](Dimension a, Dimension b) {
    return a.size.value == 1 || b.size.value == 1 || a.stride.value == b.stride.value;
  });
}

Extent Tensor::planes() const {
  Extent count = 1;
  for (const Dimension& outer : std::span(dimensions).first(rank() - 2)) count = count * outer.size;
  return count;
}

Tensor Tensor::transposed() const {
  Tensor result = *this;
  std::swap(result.dimensions[rank() - 2], result.dimensions.back());
  return result;
}

Tensor Tensor::as_rows() const {
  Tensor result = *this;
  result.dimensions.insert(result.dimensions.end() - 1, Dimension());
  return result;
}

Tensor Tensor::as_bytes() const {
  Tensor result{Type::U8, dimensions, buffer, offset};
  for (Dimension& it : result.dimensions) {
    Extent& elements = &it == &result.dimensions.back() ? it.size : it.stride;
    elements = elements / block_size(type) * block_bytes(type);
  }
  return result;
}

void simplify_together(const std::vector<Tensor*>& tensors) {
  const std::vector<Dimension>& leading = (*tensors.begin())->dimensions;
  std::vector<size_t> order(leading.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t axis) { return leading[axis].size.value == 1; });
  std::ranges::sort(order, {},
                    [&](size_t axis) { return std::pair(-leading[axis].stride.value, axis); });

  std::vector<bool> joins_previous(order.size());
  for (size_t i = 1; i < order.size(); ++i) {
    joins_previous[i] = std::ranges::all_of(tensors, [&](const Tensor* tensor) {
      const auto [size, stride] = tensor->dimensions[order[i]];
      return tensor->dimensions[order[i - 1]].stride.value == size.value * stride.value;
    });
  }
  for (Tensor* tensor : tensors) {
    std::vector<Dimension> simple;
    for (size_t i = 0; i < order.size(); ++i) {
      const auto [size, stride] = tensor->dimensions[order[i]];
      if (!joins_previous[i]) simple.emplace_back();
      simple.back() = {simple.back().size * size, stride};
    }
    if (simple.empty()) simple.push_back({1, 1});
    tensor->dimensions = std::move(simple);
  }
}

bool may_overlap(const Tensor& a, const Tensor& b) {
  const int64_t distance = b.offset.value - a.offset.value;
  if (a.bytes() == 0 || b.bytes() == 0 || distance >= a.bytes() || -distance >= b.bytes())
    return false;
  if (is_quantized(a.type) || is_quantized(b.type)) return true;
  return std::ranges::none_of(a.dimensions, [&](const Dimension& it) {
    const int64_t period = it.stride.value * bits_of(a.type);
    if (period == 0) return false;
    const int64_t gap = (8 * distance % period + period) % period;
    return reach_within(a, period) <= gap && gap + reach_within(b, period) <= period;
  });
}

void expect_same_shape(const Tensor& a, std::string_view a_name, const Tensor& b,
                       std::string_view b_name) {
  expect(a.shape() == b.shape(),
         a.rank() == b.rank() ? Misfit::Aspect::Shape : Misfit::Aspect::Rank,
         "The shape of {} is {}, but that of {} is {}.", a_name, a.shape(), b_name, b.shape());
}

void expect_not_complex(const Tensor& tensor, std::string_view name) {
  expect(!is_complex(tensor.type), Misfit::Aspect::Type,
         "The elements of {} are complex, which this operation does not take.", name);
}

void expect_plain(const Tensor& tensor, std::string_view name) {
  expect_not_complex(tensor, name);
  expect(!is_quantized(tensor.type), Misfit::Aspect::Type,
         "The elements of {} are quantized, which this operation does not take.", name);
}

void expect_encodable(const Tensor& tensor, std::string_view name) {
  expect_not_complex(tensor, name);
  expect(tensor.type <= Type::IQ4_NL && !tensor.is_in_panels, Misfit::Aspect::Type,
         "Values cannot be rounded to {}{} for {}.", name_of(tensor.type),
         tensor.is_in_panels ? " in panels" : "", name);
  expect_whole_blocks(tensor, name);
}

void expect_whole_blocks(const Tensor& tensor, std::string_view name) {
  if (!is_quantized(tensor.type)) return;
  expect(!needs_codebook(tensor.type) || !codebook_of(tensor.type).empty(), Misfit::Aspect::Type,
         "The elements of {} are {}, whose codebook is not known.", name, name_of(tensor.type));
  const int block = block_size(tensor.type);
  const auto steps_by_blocks = [&](Dimension it) {
    return it.size.value == 1 || it.stride.value % block == 0;
  };
  expect(tensor.columns().stride.value == 1 && tensor.columns().size.value % block == 0 &&
             std::all_of(tensor.dimensions.begin(), tensor.dimensions.end() - 1, steps_by_blocks) &&
             (tensor.offset.value % 2 == 0 || block_bytes(tensor.type) % 2 != 0),
         Misfit::Aspect::Layout, "The rows of {} do not consist of whole blocks of {} elements.",
         name, block);
}

}  // namespace plait::ops
