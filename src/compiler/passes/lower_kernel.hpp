// The lowering that all targets share.
#pragma once

#include <memory>

#include <llvm/IR/Module.h>

#include "compiler/ir/context.hpp"
#include "device/launch_facts.hpp"

namespace plait::compiler {

// Where the built-in library has two ways to compute something, these choose.
struct TargetTraits {
  bool is_nvptx = false;
  bool has_fma = true;
};

struct LoweredKernel {
  std::unique_ptr<llvm::Module> module;
  llvm::Function* function = nullptr;
};

// Makes a module whose only defined function is the kernel, with everything inlined, scalars in
// registers and the control flow tidied. It still has SPIR's triple and address spaces. In it:
// - The function has one argument for each of KernelInfo::parameters: a pointer for Buffer and
//   Local, and for Value the value itself, or a `byval` pointer if it is a struct.
// - Calls go to those of ir/intrinsics.hpp, to inline PTX, and to LLVM intrinsics that the target
//   can lower. Atomics and fences are LLVM instructions.
// - Static local variables are globals in the local address space; other globals are constant.
// - A pointer is generic only if its address space could not be found.
// - Integer division cannot trap. Contraction and reassociation are settled: no `llvm.fmuladd`
//   remains, nor a fast-math flag that would let two variants round differently.
// - `facts` and the required local size have been applied as constants, ranges and alias
//   information. No argument is `noalias` if the kernel has a barrier.
LoweredKernel lower_kernel(Context& context, const Module& module, size_t kernel,
                           const LaunchFacts& facts, const TargetTraits& traits);

}  // namespace plait::compiler
