#include "api/opencl/tensors/descriptor.hpp"

#include <cmath>
#include <cstring>
#include <numeric>

#include "api/opencl/failure.hpp"

namespace plait::opencl {
namespace {

// Beyond any memory, and low enough that a count of bits does not overflow.
constexpr uint64_t most_elements = uint64_t{1} << 54;

static_assert(static_cast<int>(ops::Type::C128) + 2 == CL_TENSOR_DTYPE_LAST,
              "ops::Type lists the extension's types in their order.");

// Fastest first.
std::vector<size_t> ml_order(cl_tensor_layout_ml_type_exp type) {
  switch (type) {
    case CL_TENSOR_LAYOUT_ML_C_EXP:
      return {0};
    case CL_TENSOR_LAYOUT_ML_NC_EXP:
    case CL_TENSOR_LAYOUT_ML_HW_EXP:
      return {1, 0};
    case CL_TENSOR_LAYOUT_ML_CN_EXP:
    case CL_TENSOR_LAYOUT_ML_WH_EXP:
      return {0, 1};
    case CL_TENSOR_LAYOUT_ML_CHW_EXP:
      return {2, 1, 0};
    case CL_TENSOR_LAYOUT_ML_NCHW_EXP:
      return {3, 2, 1, 0};
    case CL_TENSOR_LAYOUT_ML_NHWC_EXP:
      return {1, 3, 2, 0};
    default:
      return {};
  }
}

std::vector<int64_t> strides_of(const ops::Tensor& tensor) {
  std::vector<int64_t> strides(tensor.rank());
  std::ranges::transform(tensor.dimensions, strides.begin(),
                         [](const ops::Dimension& it) { return it.stride.value; });
  return strides;
}

double decode_small_float(uint64_t bits, int width, int mantissa_bits, bool has_infinity) {
  const uint64_t mantissa_ones = (1 << mantissa_bits) - 1;
  const int top = (1 << (width - 1 - mantissa_bits)) - 1;
  const uint64_t mantissa = bits & mantissa_ones;
  const int exponent = (bits >> mantissa_bits) & top;
  double size = std::ldexp(mantissa + (exponent != 0 ? mantissa_ones + 1 : 0),
                           std::max(exponent, 1) - top / 2 - mantissa_bits);
  if (exponent == top && has_infinity) size = mantissa == 0 ? INFINITY : NAN;
  if (exponent == top && mantissa == mantissa_ones) size = NAN;
  return bits >> (width - 1) != 0 ? -size : size;
}

}  // namespace

Descriptor::Descriptor(const cl_tensor_desc_exp& given, std::string_view name, Use use)
    : name_(name) {
  require(given.rank >= 1 && given.rank <= CL_MEM_MAX_TENSOR_RANK_EXP, CL_INVALID_TENSOR_RANK_EXP,
          "The rank of {} is {}, but must be from 1 to {}.", name, given.rank,
          CL_MEM_MAX_TENSOR_RANK_EXP);
  require(given.dtype != CL_TENSOR_DTYPE_UNKNOWN && given.dtype < CL_TENSOR_DTYPE_LAST,
          CL_INVALID_TENSOR_DATATYPE_EXP, "The type of {} is {}, which is not a tensor's type.",
          name, given.dtype);
  read_properties(given);
  read_layout(given);
  std::vector<int64_t> shape;
  for (const uint64_t size : std::span(given.shape, given.rank)) {
    require(size <= most_elements && (size != 0 || (use == Use::Attribute && has_mutable_shape_)),
            CL_INVALID_TENSOR_SHAPE_EXP,
            "Dimension {} of {} has the size {}, which is not from 1 to {}.", shape.size(), name,
            size, most_elements);
    has_open_sizes_ |= size == 0;
    shape.push_back(std::max<int64_t>(size, 1));
  }
  tensor_ = lay_out(static_cast<ops::Type>(given.dtype - 1), shape);
}

void Descriptor::read_properties(const cl_tensor_desc_exp& given) {
  for (const cl_tensor_properties_exp property : given.properties) {
    if (property == CL_TENSOR_PROPERTY_NONE_EXP) return;
    require(property <= CL_TENSOR_PROPERTY_MUTABLE_LAYOUT_EXP, CL_INVALID_TENSOR_PROPERTY_EXP,
            "The property {:#x} of {} is not a tensor's property.", property, name_);
    has_mutable_shape_ |= property == CL_TENSOR_PROPERTY_MUTABLE_SHAPE_EXP;
    has_mutable_type_ |= property == CL_TENSOR_PROPERTY_MUTABLE_DTYPE_EXP;
    has_mutable_layout_ |= property == CL_TENSOR_PROPERTY_MUTABLE_LAYOUT_EXP;
  }
  refuse(CL_INVALID_TENSOR_PROPERTY_EXP, "The properties of {} do not end with a zero.", name_);
}

void Descriptor::read_layout(const cl_tensor_desc_exp& given) {
  const cl_tensor_layout_type_exp type = given.layout_type;
  require(type <= CL_TENSOR_LAYOUT_ML_EXP, CL_INVALID_TENSOR_LAYOUT_EXP,
          "The layout type of {} is {}, which is unknown.", name_, type);
  require((given.layout == nullptr) == (type == CL_TENSOR_LAYOUT_OPAQUE_EXP),
          CL_INVALID_TENSOR_LAYOUT_EXP,
          "The layout of {} must be null if, and only if, its layout type is opaque.", name_);
  if (type == CL_TENSOR_LAYOUT_OPAQUE_EXP) {
    order_.resize(given.rank);
    std::iota(order_.rbegin(), order_.rend(), 0);
  } else if (type == CL_TENSOR_LAYOUT_ML_EXP) {
    const auto ml_type = static_cast<const cl_tensor_layout_ml_exp*>(given.layout)->ml_type;
    order_ = ml_order(ml_type);
    require(order_.size() == given.rank, CL_INVALID_TENSOR_LAYOUT_EXP,
            "The ML layout of {} is {}, which is not one for rank {}.", name_, ml_type, given.rank);
  } else if (type == CL_TENSOR_LAYOUT_BLAS_EXP) {
    const auto& layout = *static_cast<const cl_tensor_layout_blas_exp*>(given.layout);
    read_leading_dimensions({layout.leading_dims, given.rank - 1});
  } else {
    const auto& layout = *static_cast<const cl_tensor_layout_blas_pitched_exp*>(given.layout);
    read_leading_dimensions({layout.leading_dims, given.rank - 1});
    pitches_.assign(layout.leading_strides, layout.leading_strides + given.rank - 1);
  }
}

void Descriptor::read_leading_dimensions(std::span<const cl_tensor_dim_exp> leading) {
  order_.assign(leading.begin(), leading.end());
  for (size_t axis = 0; axis <= leading.size(); ++axis) {
    if (std::ranges::count(leading, axis) == 0) order_.push_back(axis);
  }
  require(order_.size() == leading.size() + 1, CL_INVALID_TENSOR_LAYOUT_EXP,
          "The leading dimensions of {} are {}, but must differ and be below its rank.", name_,
          leading);
}

ops::Tensor Descriptor::lay_out(ops::Type type, std::span<const int64_t> shape) const {
  ops::Tensor tensor{type, std::vector<ops::Dimension>(shape.size())};
  uint64_t stride = 1;
  for (size_t i = 0; i < order_.size(); ++i) {
    if (i > 0 && !pitches_.empty()) {
      require(pitches_[i - 1] >= stride, CL_INVALID_TENSOR_LAYOUT_EXP,
              "Leading stride {} of {} is {}, so its elements overlap: it must be at least {}.",
              i - 1, name_, pitches_[i - 1], stride);
      stride = pitches_[i - 1];
    }
    const int64_t size = shape[order_[i]];
    require(stride <= most_elements / size, CL_INVALID_TENSOR_SHAPE_EXP,
            "With the shape {} and its strides, {} would span more than {} elements.", shape, name_,
            most_elements);
    tensor.dimensions[order_[i]] = {size, static_cast<int64_t>(stride)};
    stride *= size;
  }
  return tensor;
}

void Descriptor::check_argument(const ops::Tensor& argument) const {
  require(argument.rank() == tensor_.rank(), CL_INVALID_TENSOR_RANK_EXP,
          "The argument for {} has rank {}, but the kernel takes {}.", name_, argument.rank(),
          tensor_.rank());
  require(has_mutable_type_ || argument.type == tensor_.type, CL_INVALID_TENSOR_DATATYPE_EXP,
          "The argument for {} is {}, but the kernel takes {}.", name_, name_of(argument.type),
          name_of(tensor_.type));
  const bool has_same_shape = std::ranges::equal(argument.dimensions, tensor_.dimensions, {},
                                                 &ops::Dimension::size, &ops::Dimension::size);
  if (!has_same_shape && !has_mutable_shape_) {
    refuse(CL_INVALID_TENSOR_SHAPE_EXP,
           "The argument for {} has the shape {}, but the kernel takes {}.", name_,
           argument.shape(), tensor_.shape());
  }
  if (has_mutable_layout_ || (has_same_shape && argument.has_strides_of(tensor_))) return;
  const ops::Tensor expected = lay_out(argument.type, argument.shape());
  require(argument.has_strides_of(expected), CL_INVALID_TENSOR_LAYOUT_EXP,
          "The argument for {} has the strides {}, but the kernel's layout gives {}.", name_,
          strides_of(argument), strides_of(expected));
}

ops::Tensor Descriptor::resolve(const ops::Tensor& argument) const {
  const bool strides_vary = has_mutable_shape_ || has_mutable_layout_;
  ops::Tensor tensor = strides_vary ? argument : tensor_;
  tensor.type = argument.type;
  for (auto& [size, stride] : tensor.dimensions) {
    size.varies = has_mutable_shape_;
    stride.varies = strides_vary;
  }
  return tensor;
}

cl_int code_for(ops::Misfit::Aspect aspect) {
  constexpr std::array codes{CL_INVALID_TENSOR_RANK_EXP, CL_INVALID_TENSOR_SHAPE_EXP,
                             CL_INVALID_TENSOR_DATATYPE_EXP, CL_INVALID_TENSOR_LAYOUT_EXP,
                             CL_DBK_INVALID_ATTRIBUTE_EXP};
  return codes[static_cast<size_t>(aspect)];
}

std::variant<int64_t, double> read_scalar(ops::Type type, const void* bytes) {
  const int width = bits_of(type);
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, std::clamp(width / 8, 1, 8));
  switch (type) {
    case ops::Type::F8E4M3:
      return decode_small_float(bits, width, 3, false);
    case ops::Type::F8E5M2:
      return decode_small_float(bits, width, 2, true);
    case ops::Type::F16:
      return decode_small_float(bits, width, 10, true);
    case ops::Type::BF16:
      return decode_small_float(bits, width, 7, true);
    case ops::Type::F32:
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case ops::Type::F64:
      return std::bit_cast<double>(bits);
    default:
      const int spare = 64 - std::clamp(width, 8, 64);
      return is_unsigned(type) ? static_cast<int64_t>(bits)
                               : static_cast<int64_t>(bits << spare) >> spare;
  }
}

}  // namespace plait::opencl
