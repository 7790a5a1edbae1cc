// From a shader to kernel IR.
#pragma once

#include "compiler/frontend/spirv/interface.hpp"

namespace plait::compiler::spirv {

// Throws Unsupported, naming the first that cannot be compiled.
void check_capabilities(const Binary& binary);

// Makes a module with the one function that `interface` describes, hidden parameters included.
std::unique_ptr<llvm::Module> translate(llvm::LLVMContext& context, Declarations& declarations,
                                        const Usage& usage, const Interface& interface);

}  // namespace plait::compiler::spirv
