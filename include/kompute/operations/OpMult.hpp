#pragma once

#include "kompute/operations/OpAlgoDispatch.hpp"

namespace kp {

// Multiplies two float tensors, element by element, into a third. It rebuilds `algorithm` for that.
class OpMult : public OpAlgoDispatch {
 public:
  OpMult(const MemoryList& tensors, const std::shared_ptr<Algorithm>& algorithm)
      : OpAlgoDispatch(algorithm) {
    if (tensors.size() != 3) {
      throw std::runtime_error("OpMult needs 3 tensors, but was given " +
                               std::to_string(tensors.size()) + ".");
    }
    algorithm->rebuild(tensors, detail::multiplication_shader());
  }
};

}  // namespace kp
