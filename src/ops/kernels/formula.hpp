// The words in which FORMULA is spelled. It gives `count` lanes at the place `at`.
#pragma once

#include "functions.hpp"
#include "tensors.hpp"

using Values = Vec<float, lanes>;

Values elements_of(const auto& tensor, Place at, int count) {
  if (__builtin_constant_p(tensor.column_stride) && tensor.column_stride == 0)
    return cast<float>(load<1>(tensor, at))[0];
  return cast<float>(load<lanes>(tensor, at, count));
}

Values positions_of(const auto& counter, Place at) {
  return cast<float>(lane_numbers<Index, lanes>() * counter.column_stride + index_of(counter, at));
}

#define ELEMENTS(tensor) elements_of(p.tensor, at, count)
#define POSITIONS(counter) positions_of(p.counter, at)
