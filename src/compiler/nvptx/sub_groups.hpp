#pragma once

#include <llvm/IR/Function.h>

#include "compiler/ir/pass_runner.hpp"
#include "device/module.hpp"

namespace plait::compiler::nvptx {

// Turns sub-group operations into warp instructions.
void lower_sub_groups(PassRunner& steps, llvm::Function& kernel,
                      const std::optional<Size3>& local_size);

}  // namespace plait::compiler::nvptx
