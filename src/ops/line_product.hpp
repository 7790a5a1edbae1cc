// A checked product as its kernels see it (kernels/product.hpp), and the ways to plan one.
#pragma once

#include "ops/product.hpp"

namespace plait::ops {

// Here `b` is transposed, so that the columns of both operands run through the depth.
struct LineProduct : Product {
  Type sum_type = Type::F32;

  Extent rows() const { return a.rows().size; }
  Extent columns() const { return b.rows().size; }
  Extent depth() const { return a.columns().size; }
  int64_t planes() const { return c.planes().value; }

  // The same work, as the product that gives the transpose of `c`.
  LineProduct mirrored() const;

  void declare_operands(KernelSource& kernel) const;
  void declare_result(KernelSource& kernel) const;
};

// Whether an operand's elements are nearer in the depth than across its lines.
bool is_along_depth(const Tensor& operand);
// Whether neighbours in the depth are adjacent.
bool has_adjacent_depth(const Tensor& operand);
// A scratch copy with the depth, or else the lines, adjacent, and each run aligned to 32 bytes.
Tensor repack(Plan& plan, const Tensor& operand, Type type, bool along_depth);

void multiply_as_dots(Plan& plan, LineProduct product);
void multiply_on_cpu(Plan& plan, LineProduct product);
void multiply_on_gpu(Plan& plan, const LineProduct& product);

}  // namespace plait::ops
