// A checked product with weights as its kernels see it (kernels/weights.hpp), and the ways to plan
// one. In each of them, all outputs have quantized weights or none has.
#pragma once

#include "ops/weight_product.hpp"

namespace plait::ops {

class WeightLines : public WeightProduct {
 public:
  explicit WeightLines(WeightProduct product);

  Extent depth() const { return input.columns().size; }
  Extent input_lines() const { return input.as_rows().planes(); }
  // At most, for experts.
  int64_t batch_lines() const { return batch_lines_.value; }
  // How many groups there are for each share, if they take so many rows.
  int64_t tasks(int group_rows) const;

  // With enough lines, has them sorted by expert so that they share its weights.
  void route(Plan& plan);
  bool is_routed() const { return members_.has_value(); }

  // The input and its norm, for kernels/weights_input.hpp.
  void declare_input(KernelSource& kernel) const;
  // Replaces the input by a normed copy without gaps.
  void prepare_input(Plan& plan, Type type);
  // The input as kernels/weights_input.hpp quantizes it.
  Tensor quantize_input(Plan& plan, int64_t slab_depth) const;
  // Declares all else, and launches the kernel with groups that take so many rows and lines.
  void launch(Plan& plan, KernelSource& kernel, int group_rows, int group_lines) const;

 private:
  Tensor by_batch(const Tensor& weights) const;

  Extent batches_;
  Extent batch_lines_;
  std::optional<Tensor> members_;
};

void multiply_quantized_weights(Plan& plan, WeightLines product);
void multiply_real_weights(Plan& plan, WeightLines product);
// Through `multiply`, for many lines and no experts. Quantized weights must be one plane of panels.
void multiply_as_matrices(Plan& plan, WeightLines product);

// Returns false, having done nothing, unless a GPU's experts have enough lines for tensor cores.
bool multiply_experts_in_fragments(Plan& plan, WeightLines product);

}  // namespace plait::ops
