#pragma once

#include <memory>

#include <llvm/IR/Module.h>

#include "device/module.hpp"

namespace plait::compiler {

// Makes the Module for `bitcode`, of which `ir` is a parsed copy that this may change. An
// executable is checked first, which throws BuildFailed.
std::shared_ptr<Module> describe_module(llvm::Module& ir, ModuleStage stage, std::string options,
                                        Bytes bitcode);

}  // namespace plait::compiler
