#pragma once

#include "ops/plan.hpp"

namespace plait::ops {

// Copies between tensors of one shape, with any types and layouts. It rounds once, to nearest even;
// integers saturate and take NaN as zero. Between equal types the bits stay as they are.
// Any quantized type is decoded, and those up to IQ4_NL are encoded.
void convert(Plan& plan, Tensor source, Tensor destination);

// The tensor itself or, if it is quantized, a scratch copy in F32.
Tensor decoded(Plan& plan, const Tensor& tensor);

}  // namespace plait::ops
