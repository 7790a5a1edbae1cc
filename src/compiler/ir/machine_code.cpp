#include "compiler/ir/machine_code.hpp"

#include <map>
#include <mutex>

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>

#include "compiler/ir/context.hpp"

namespace plait::compiler {

namespace {

struct IdleMachines {
  std::mutex mutex;
  std::multimap<std::string, std::unique_ptr<llvm::TargetMachine>> by_key;

  // Never destroyed: a compile may still be running when the process exits.
  static IdleMachines& shared() {
    static IdleMachines& machines = *new IdleMachines;
    return machines;
  }
};

}  // namespace

void KeepMachine::operator()(llvm::TargetMachine* machine) const {
  std::unique_ptr<llvm::TargetMachine> owned(machine);
  if (std::uncaught_exceptions() != 0) return;  // LLVM may have failed half-way through using it.
  IdleMachines& idle = IdleMachines::shared();
  const std::scoped_lock lock(idle.mutex);
  idle.by_key.emplace(key, std::move(owned));
}

Machine make_target_machine(std::string_view triple, std::string_view processor,
                            std::string_view features) {
  KeepMachine keep{fmt::format("{} {} {}", triple, processor, features)};
  {
    IdleMachines& idle = IdleMachines::shared();
    const std::scoped_lock lock(idle.mutex);
    if (auto found = idle.by_key.extract(keep.key)) return {found.mapped().release(), keep};
  }
  initialize_llvm();
  const llvm::Triple parsed{llvm::StringRef(triple)};
  std::string problem;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(parsed, problem);
  if (target == nullptr) fail(ErrorKind::Unsupported, "Cannot target {}: {}.", triple, problem);
  const std::unique_ptr<llvm::MCSubtargetInfo> known(target->createMCSubtargetInfo(parsed, "", ""));
  if (!known->isCPUStringValid(processor)) {
    fail(ErrorKind::Unsupported, "'{}' is not a known processor for {}.", processor, triple);
  }
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return {target->createTargetMachine(parsed, processor, features, options, llvm::Reloc::PIC_,
                                      llvm::CodeModel::Small),
          std::move(keep)};
}

void retarget(llvm::Module& module, const llvm::TargetMachine& machine) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  for (llvm::Function& function : module) {
    function.setCallingConv(llvm::CallingConv::C);
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
        call->setCallingConv(llvm::CallingConv::C);
      }
    }
  }
}

std::string emit_machine_code(llvm::Module& module, llvm::TargetMachine& machine,
                              llvm::CodeGenFileType type) {
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    fail(ErrorKind::Internal, "LLVM cannot emit code for {}.", machine.getTargetTriple().str());
  }
  passes.run(module);
  return std::string(code);
}

}  // namespace plait::compiler
