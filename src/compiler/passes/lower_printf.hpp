#pragma once

#include <string>
#include <vector>

#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>

namespace plait::compiler {

bool is_printf(const llvm::Function& function);

// The strings of a module that calls printf, and the variables that hold them, in the same order.
// The order is that of the front end's output, so both must be taken before any lowering.
std::vector<std::string> print_strings(llvm::Module& module);
std::vector<llvm::WeakVH> print_string_variables(llvm::Module& module);

// Turns each printf of an inlined kernel into a record (device/print_record.hpp) in the buffer that
// is the kernel's last argument.
void lower_printf(llvm::Function& kernel, llvm::ArrayRef<llvm::WeakVH> strings);

}  // namespace plait::compiler
