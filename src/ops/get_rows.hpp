#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// result[b0, b1, r, :] = table[b0, b1, indices[b0, b1, r], :], converted as `convert` does. The
// table may be quantized, and in panels. An index that is out of range gives zeros.
void get_rows(Plan& plan, const Tensor& table, const Tensor& indices, const Tensor& result);

}  // namespace plait::ops
