#include "compiler/passes/kernel_ir.hpp"

#include <llvm/ADT/SCCIterator.h>

#include "base/error.hpp"

namespace plait::compiler {

llvm::SetVector<llvm::GlobalObject*> reachable_from(llvm::Function& root) {
  llvm::SetVector<llvm::Constant*> seen;
  seen.insert(&root);
  const auto visit_operands = [&](llvm::User& user) {
    for (llvm::Value* operand : user.operand_values()) {
      if (llvm::isa_and_nonnull<llvm::Constant>(operand) &&
          !llvm::isa<llvm::ConstantData>(operand)) {
        seen.insert(llvm::cast<llvm::Constant>(operand));
      }
    }
  };
  llvm::SetVector<llvm::GlobalObject*> objects;
  size_t next = 0;
  while (next < seen.size()) {
    llvm::Constant* constant = seen[next++];
    if (auto* object = llvm::dyn_cast<llvm::GlobalObject>(constant)) objects.insert(object);
    visit_operands(*constant);
    auto* function = llvm::dyn_cast<llvm::Function>(constant);
    if (function == nullptr) continue;
    if (llvm::Error error = function->materialize()) {
      fail(ErrorKind::InvalidBinary, "Cannot read the function '{}': {}.",
           function->getName().str(), llvm::toString(std::move(error)));
    }
    for (llvm::Instruction& instruction : llvm::instructions(*function))
      visit_operands(instruction);
  }
  return objects;
}

bool may_poll(llvm::Function& kernel) {
  for (auto cycle = llvm::scc_begin(&kernel); !cycle.isAtEnd(); ++cycle) {
    for (const llvm::BasicBlock* block : *cycle) {
      for (const llvm::Instruction& it : *block) {
        if (it.isVolatile() && !it.isAtomic()) return true;
        if (it.isAtomic() && !it.use_empty() && cycle.hasCycle()) return true;
      }
    }
  }
  return false;
}

}  // namespace plait::compiler
