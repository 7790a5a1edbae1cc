#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

enum class BadIndex { IsSkipped, FailsRun };

// destination[b0, b1, indices[b0 % I0, b1 % I1, r], :] = rows[b0, b1, r, :], converted as `convert`
// does. `indices` has the shape [I0, I1, R]. A row whose index is out of range is never stored.
void set_rows(Plan& plan, const Tensor& rows, const Tensor& indices, const Tensor& destination,
              BadIndex bad_index);

}  // namespace plait::ops
