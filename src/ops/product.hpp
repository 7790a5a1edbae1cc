#pragma once

#include <optional>

#include "ops/plan.hpp"

namespace plait::ops {

// c = a b, for each plane. With `scaling`, c = alpha a b + beta addend.
//
// Real operands are summed in F32, or in F64 if a tensor has that type. Integers of up to 8 bits
// are summed exactly. The result is converted as `convert` does. Only `addend` may share memory
// with `c`, and then must lie exactly as it does.
struct Product {
  struct Scaling {
    Tensor addend;       // Not read if beta is zero.
    unsigned alpha = 0;  // Which of the plan's scalars.
    unsigned beta = 1;
  };

  Tensor a;
  Tensor b;
  Tensor c;
  std::optional<Scaling> scaling;
  bool allows_tf32 = false;  // F32 operands may lose all but 10 bits of their mantissas.
};

void multiply(Plan& plan, Product product);

}  // namespace plait::ops
