// From a shader to kernel IR.
#pragma once

#include "compiler/frontend/spirv/interface.hpp"

namespace plait::compiler::spirv {

std::unique_ptr<llvm::Module> make_module(llvm::LLVMContext& context);

// Throws InvalidBinary for the few things without meaning that the validator passes, such as mixed
// types in places.
void verify(const llvm::Module& module);

// Throws Unsupported, naming the first that cannot be compiled.
void check_capabilities(const Binary& binary);

// Makes a module with the one function that `interface` describes, hidden parameters included.
std::unique_ptr<llvm::Module> translate(llvm::LLVMContext& context, Declarations& declarations,
                                        const Usage& usage, const Interface& interface);

}  // namespace plait::compiler::spirv
