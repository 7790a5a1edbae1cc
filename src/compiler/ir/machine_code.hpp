#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace plait::compiler {

// A machine takes a millisecond or two to make, so one that is dropped is kept for the next
// compile.
struct KeepMachine {
  std::string key;

  void operator()(llvm::TargetMachine* machine) const;
};
using Machine = std::unique_ptr<llvm::TargetMachine, KeepMachine>;

// A machine that never fuses floating-point operations by itself, so that all variants of a kernel
// round alike. Throws Unsupported for a processor that LLVM does not know.
Machine make_target_machine(std::string_view triple, std::string_view processor,
                            std::string_view features);

// Gives `module` the machine's triple and data layout, and its functions the C calling convention.
void retarget(llvm::Module& module, const llvm::TargetMachine& machine);

std::string emit_machine_code(llvm::Module& module, llvm::TargetMachine& machine,
                              llvm::CodeGenFileType type);

}  // namespace plait::compiler
