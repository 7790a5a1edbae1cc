#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// A kernel that goes through tensors of one shape with kernels/chunks.hpp.
class ChunkedKernel : public KernelSource {
 public:
  // The vectors suit the types and strides of `tensors`, and the first gives the shape.
  ChunkedKernel(const Target& target, std::string_view file,
                std::initializer_list<const Tensor*> tensors);

  void add_to(Plan& plan) const { plan.launch(*this, groups_); }

 private:
  int64_t groups_;
};

// Stores are streamed if the tensors would push all else out of a CPU's caches, and not stay there.
KernelSource::Stores choose_stores(const Target& target, int64_t bytes_touched);

}  // namespace plait::ops
