#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace plait::compiler {

// A machine that never fuses floating-point operations by itself, so that all variants of a kernel
// round alike. Throws Unsupported for a processor that LLVM does not know.
std::unique_ptr<llvm::TargetMachine> make_target_machine(std::string_view triple,
                                                         std::string_view processor,
                                                         std::string_view features);

// Gives `module` the machine's triple and data layout, and its functions the C calling convention.
void retarget(llvm::Module& module, const llvm::TargetMachine& machine);

std::string emit_machine_code(llvm::Module& module, llvm::TargetMachine& machine,
                              llvm::CodeGenFileType type);

}  // namespace plait::compiler
