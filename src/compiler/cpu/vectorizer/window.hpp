// Lanes whose addresses follow no stride often still lie close together, as when an image is scaled
// or an index is clamped. Two loads and a permutation then replace the gather.
#pragma once

#include "compiler/cpu/vectorizer/addresses.hpp"

namespace plait::compiler::cpu {

// Whether that is possible, and likely enough to be worth a test.
bool may_fit_window(const LaneValues& values, const llvm::LoadInst& load);

// For a row whose lanes are all on, and whose addresses have a root. `otherwise` loads those that
// do not fit.
llvm::Value* load_from_window(LaneValues& values, llvm::LoadInst& load, Addresses& addresses,
                              llvm::function_ref<llvm::Value*()> otherwise);

}  // namespace plait::compiler::cpu
