#pragma once

#include <llvm/IR/Module.h>

namespace plait::compiler {

// Replaces one type by another throughout `module`, also inside arrays, vectors, structs and
// signatures. Functions and variables whose type changes are made anew, under their old names.
void remap_type(llvm::Module& module, llvm::Type* from, llvm::Type* to);

// Moves the pointers and variables of one address space to another.
void remap_address_space(llvm::Module& module, unsigned from, unsigned to);

}  // namespace plait::compiler
