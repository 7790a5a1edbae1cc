// Quantized tensors in host memory, decoded one element at a time. The tests' reference.
#pragma once

#include "ops/ops_test.hpp"

namespace plait::test {

extern const std::vector<ops::Type> quantized_types;
extern const std::vector<ops::Type> encodable_types;

// All for a device itself. For its stand-ins, one of each size of code and of group.
std::vector<ops::Type> quantized_types_for(const Machine& machine);

// Of any type, and with values of about one at most. `codes` replaces all bytes but the scales'.
HostTensor random_tensor(Dice& dice, const ops::Tensor& tensor, std::optional<uint8_t> codes = {});
// Rows lie in any order, perhaps with gaps, and their elements are adjacent.
ops::Tensor row_layout(Dice& dice, ops::Type type, const Shape& shape);
HostTensor in_panels(const HostTensor& rows);

// All elements of a tensor of rank 4 that does not lie in panels.
class Values {
 public:
  explicit Values(const HostTensor& host);

  const float* row(int64_t i0, int64_t i1, int64_t i2) const {
    return &all[((i0 * shape[1] + i1) * shape[2] + i2) * shape[3]];
  }

  Shape shape;
  std::vector<float> all;
};

// That no element is further off than `tolerance` times the root of the expected mean square.
testing::AssertionResult are_near(const HostTensor& actual, const std::vector<float>& expected,
                                  double tolerance);

}  // namespace plait::test
