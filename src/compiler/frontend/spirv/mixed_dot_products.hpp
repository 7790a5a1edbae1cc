#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace plait::compiler::spirv {

// Rewrites OpFDot2MixAcc32VALVE on halves, which the validator and most drivers do not know, in
// core instructions.
std::vector<uint32_t> without_mixed_dot_products(std::span<const uint32_t> words);

}  // namespace plait::compiler::spirv
