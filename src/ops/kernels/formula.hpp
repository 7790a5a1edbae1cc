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

Vec<long, lanes> offsets_of(Values positions, Index size, Index stride) {
  const Values inside = positions > 0.0F ? lesser(positions, size - 1) : Values(0);
  return cast<long>(cast<int>(inside)) * long{stride};
}

template <class Tensor>
Values gather(const Tensor& tensor, Place at, int count, auto... offsets) {
  const auto indices =
      ((lane_numbers<long, lanes>() * long{tensor.column_stride} + long{index_of(tensor, at)}) +
       ... + offsets);
  Vec<typename Tensor::Bits, lanes> bits = 0;
  UNROLLED(lane, lanes) if (lane < count) bits[lane] = tensor.start[indices[lane]];
  return cast<float>(Tensor::Type::decode(bits));
}

#define GATHER(tensor, ...) gather(p.tensor, at, count, __VA_ARGS__)
#define LOOKUP(i, ...) offsets_of(__VA_ARGS__, p.lookup_size_##i, p.lookup_stride_##i)
#define ELEMENTS(tensor) elements_of(p.tensor, at, count)
#define POSITIONS(counter) positions_of(p.counter, at)
