// The conventions of kernel IR, which every front end follows, and small tools for walking it.
//
// Kernel IR is LLVM IR for spir64. A kernel has the SPIR_KERNEL calling convention and Clang's
// kernel_arg_* metadata. Built-in functions are declarations with OpenCL C's mangled names.
#pragma once

#include <vector>

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace plait::compiler {

// On a kernel: the most registers that a GPU thread may use.
constexpr llvm::StringLiteral max_registers_attribute = "plait-max-registers";
// On a kernel: see OperationSource::is_vectorized_by_hand.
constexpr llvm::StringLiteral by_hand_attribute = "plait-vectorized-by-hand";
// On a kernel: "false" if the local size need not divide the global size.
constexpr llvm::StringLiteral uniform_groups_attribute = "uniform-work-group-size";

inline bool is_kernel(const llvm::Function& function) {
  return function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL && !function.isDeclaration();
}

// `root` and all functions and variables that it uses, directly or not. Reads unread functions.
llvm::SetVector<llvm::GlobalObject*> reachable_from(llvm::Function& root);

// A snapshot, so that the caller may change the code while it walks.
template <typename T = llvm::Instruction>
std::vector<T*> instructions_of(llvm::Function& function) {
  std::vector<T*> found;
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    if (auto* match = llvm::dyn_cast<T>(&instruction)) found.push_back(match);
  }
  return found;
}

template <typename T = llvm::Instruction>
std::vector<T*> instructions_of(llvm::Module& module) {
  std::vector<T*> found;
  for (llvm::Function& function : module) llvm::append_range(found, instructions_of<T>(function));
  return found;
}

// Whether a work-item may wait for another by reading memory again and again. It errs towards true.
bool may_poll(llvm::Function& kernel);

inline void replace_and_erase(llvm::Instruction& instruction, llvm::Value* replacement) {
  instruction.replaceAllUsesWith(replacement);
  instruction.eraseFromParent();
}

}  // namespace plait::compiler
