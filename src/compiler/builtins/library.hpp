// The built-in functions, by their mangled names.
#pragma once

#include <llvm/IR/Module.h>

#include "compiler/passes/lower_kernel.hpp"

namespace plait::compiler {

bool is_builtin(llvm::StringRef symbol);

// Defines the built-in functions that `module` calls, in the forms that suit the target and the
// accuracy that each call asks for.
void link_builtins(llvm::Module& module, const TargetTraits& traits);

}  // namespace plait::compiler
