// Operations in which each step needs the one before. They compute in F32.
#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// Each element of the result is the sum of its row in `source` up to there. They may lie alike.
void sum_prefixes(Plan& plan, const Tensor& source, const Tensor& result);

// Solves `lower` result = `given` for each plane, reading `lower` only up to its diagonal.
void solve_triangular(Plan& plan, const Tensor& lower, const Tensor& given, const Tensor& result);

// table[indices[r], :] += rows[r, :], for each r in turn. An index out of range is skipped.
void add_rows(Plan& plan, const Tensor& rows, const Tensor& indices, const Tensor& table);

}  // namespace plait::ops
