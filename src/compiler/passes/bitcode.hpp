#pragma once

#include <llvm/IR/Module.h>

#include "base/bytes.hpp"
#include "compiler/ir/context.hpp"

namespace plait::compiler {

Bytes write_bitcode(const llvm::Module& module);

// Both throw InvalidBinary. An opened module reads each function when asked to, so `bitcode` must
// outlive it.
std::unique_ptr<llvm::Module> read_bitcode(llvm::LLVMContext& context, ByteView bitcode);
std::unique_ptr<llvm::Module> open_bitcode(llvm::LLVMContext& context, ByteView bitcode);

}  // namespace plait::compiler
