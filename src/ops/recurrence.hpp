#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// Linear attention and selective state spaces. Each head has a matrix as its state. For each token
// in turn each row of that changes by a `Rule`, and gives the result scale * row.query.
// A tensor's planes, all that comes before its tokens or its rows, are the heads in order.
struct Recurrence {
  enum class Rule {
    Selective,  // row = row exp(step rates) + key step value, where step = softplus(extra)
    Delta,      // row = row exp(rates); row += key extra (value - row.key)
    Gated,      // row = row rates + key value
    Bonus,      // Likewise, but the result is from the old row + extra key value.
    Probed,     // row = row rates + key value + extra row.probe
  };

  Rule rule = Rule::Gated;
  Tensor first_state;            // [heads..., rows, columns]
  Tensor last_state;             // Likewise. It may be the first.
  Tensor queries;                // [heads..., tokens, columns]
  Tensor keys;                   // Likewise.
  Tensor rates;                  // Likewise, or with one column for all.
  Tensor values;                 // [heads..., tokens, rows]
  Tensor result;                 // Likewise.
  std::optional<Tensor> extras;  // As the keys, or with one column for the first two rules.
  std::optional<Tensor> probes;  // As the keys.
  float scale = 1;
};

void recur(Plan& plan, const Recurrence& recurrence);

}  // namespace plait::ops
