#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// Linear attention and selective state spaces. Each head has a matrix as its state, and for each
// token in turn each row of that does:
//   row = row * exp(step rates)
//   row = row + key * step * value        or, by the delta rule, key * strength * (value - row.key)
//   result = scale * row.query
// A tensor's planes, all that comes before its tokens or its rows, are the heads in order.
struct Recurrence {
  Tensor first_state;  // [heads..., rows, columns]
  Tensor last_state;   // Likewise. It may be the first.
  Tensor queries;      // [heads..., tokens, columns]
  Tensor keys;         // Likewise.
  Tensor rates;        // Likewise, or with one column for all.
  Tensor values;       // [heads..., tokens, rows]
  Tensor result;       // Likewise.
  // [heads..., tokens, 1]. The step is the softplus of this, or with the delta rule one.
  Tensor strengths;
  bool follows_delta_rule = false;
  float scale = 1;
};

void recur(Plan& plan, const Recurrence& recurrence);

}  // namespace plait::ops
