// Reads the descriptors of cl_exp_tensor.
#pragma once

#include <CL/cl_exp_defined_builtin_kernels.h>

#include "ops/tensor.hpp"

namespace plait::opencl {

class Descriptor {
 public:
  // In a kernel's attributes, a mutable shape may leave sizes open, as zeros.
  enum class Use { Buffer, Attribute };

  // Refuses with the extension's code for what is wrong. `name` is for messages.
  Descriptor(const cl_tensor_desc_exp& given, std::string_view name, Use use);

  const ops::Tensor& tensor() const { return tensor_; }
  bool has_open_sizes() const { return has_open_sizes_; }

  // Refuses an argument that differs from this attribute in a respect that is not mutable.
  void check_argument(const ops::Tensor& argument) const;
  // What to plan for, given a checked argument: whatever is mutable varies.
  ops::Tensor resolve(const ops::Tensor& argument) const;
  bool has_mutable_type() const { return has_mutable_type_; }

 private:
  void read_properties(const cl_tensor_desc_exp& given);
  void read_layout(const cl_tensor_desc_exp& given);
  void read_leading_dimensions(std::span<const cl_tensor_dim_exp> leading);
  ops::Tensor lay_out(ops::Type type, std::span<const int64_t> shape) const;

  std::string name_;
  bool has_mutable_shape_ = false;
  bool has_mutable_type_ = false;
  bool has_mutable_layout_ = false;
  bool has_open_sizes_ = false;
  std::vector<size_t> order_;      // The dimensions, fastest first.
  std::vector<uint64_t> pitches_;  // The strides of all but the first, unless it is packed.
  ops::Tensor tensor_;
};

cl_int code_for(ops::Misfit::Aspect aspect);

// One element, for gemm's factors.
std::variant<int64_t, double> read_scalar(ops::Type type, const void* bytes);

}  // namespace plait::opencl
