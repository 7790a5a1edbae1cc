#pragma once

#include <string>
#include <string_view>

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

namespace plait::compiler {

// The one wrapper around every step of a pipeline: it times the step for the log and, as the
// options ask, verifies and dumps the IR after it.
class PassRunner {
 public:
  // `label` names the dumps. `machine` supplies cost models, and may be null.
  PassRunner(llvm::Module& module, std::string label, llvm::TargetMachine* machine = nullptr);

  void run(std::string_view step, llvm::function_ref<void()> pass);

  // LLVM's own passes, spelled as for `opt -passes`. `narrow-indvars` is `indvars` with no
  // widening, for which LLVM has no name.
  void run_llvm(std::string_view step, std::string_view pipeline);

 private:
  llvm::Module& module_;
  std::string label_;
  llvm::TargetMachine* machine_;
  unsigned steps_ = 0;
};

std::string print_ir(const llvm::Module& module);

}  // namespace plait::compiler
