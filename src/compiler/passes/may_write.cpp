#include "compiler/passes/may_write.hpp"

#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "compiler/builtins/archive.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

bool builtin_only_reads(const llvm::CallInst& call, unsigned argument) {
  const llvm::StringRef name = MangledName(call.getCalledOperand()->getName()).name;
  if (name.starts_with("async_work_group_")) return argument == 1;
  if (name.starts_with("vload") || name == "prefetch" || name == "printf") return true;
  if (name.starts_with("intel_sub_group_block_read")) return true;
  return llvm::isa<llvm::MemTransferInst>(call) && argument == 1;
}

}  // namespace

void promote_pointer_variables(llvm::Module& module) {
  for (llvm::Function& function : module) {
    std::vector<llvm::AllocaInst*> variables = instructions_of<llvm::AllocaInst>(function);
    std::erase_if(variables, [](const llvm::AllocaInst* variable) {
      return !variable->getAllocatedType()->isPointerTy() || !llvm::isAllocaPromotable(variable);
    });
    if (variables.empty()) continue;
    llvm::DominatorTree dominators(function);
    llvm::PromoteMemToReg(variables, dominators);
  }
}

bool may_write(const llvm::Argument& pointer) {
  if (pointer.onlyReadsMemory()) return false;
  llvm::SetVector<const llvm::Value*> derived;
  derived.insert(&pointer);
  for (size_t next = 0; next < derived.size(); ++next) {
    for (const llvm::Use& use : derived[next]->uses()) {
      const llvm::User* user = use.getUser();
      if (llvm::isa<llvm::LoadInst, llvm::ICmpInst>(user)) continue;
      if (llvm::isa<llvm::GetElementPtrInst, llvm::AddrSpaceCastInst, llvm::PHINode,
                    llvm::SelectInst>(user)) {
        derived.insert(user);
        continue;
      }
      const auto* call = llvm::dyn_cast<llvm::CallInst>(user);
      const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
      if (callee == nullptr) return true;
      if (!callee->isDeclaration() && use.getOperandNo() < callee->arg_size()) {
        derived.insert(callee->getArg(use.getOperandNo()));
      } else if (!builtin_only_reads(*call, use.getOperandNo())) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace plait::compiler
