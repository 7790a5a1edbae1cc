#pragma once

#include "kompute/operations/OpCopy.hpp"

namespace kp {

// It checks its tensors at once, not when it is recorded.
class OpTensorCopy : public OpCopy {
 public:
  OpTensorCopy(MemoryList tensors) : OpCopy(std::move(tensors)) { check(); }
};

}  // namespace kp
