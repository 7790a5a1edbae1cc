#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

enum class SortOrder { Rising, Falling };

// Writes to each row of `indices` the columns of that row of `values` in order, or as many of the
// first as it holds. Values are compared as F32, and equal ones keep their order.
void sort_indices(Plan& plan, const Tensor& values, const Tensor& indices, SortOrder order);

}  // namespace plait::ops
