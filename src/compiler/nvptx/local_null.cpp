#include "compiler/nvptx/local_null.hpp"

#include <llvm/IR/ReplaceConstant.h>

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::nvptx {
namespace {

using llvm::Value;

// Set in every local address. PTX ignores it, because it cuts shared addresses to 32 bits.
constexpr uint64_t mark = uint64_t{1} << 32;

bool is_local(const Value& value) {
  return value.getType()->isPointerTy() &&
         value.getType()->getPointerAddressSpace() == address_space::local;
}

bool crosses_local(const llvm::AddrSpaceCastInst* cast) {
  return is_local(*cast) || is_local(*cast->getPointerOperand());
}

bool can_tell(llvm::Function& entry) {
  const bool has_casts =
      llvm::any_of(instructions_of<llvm::AddrSpaceCastInst>(entry), crosses_local);
  return llvm::any_of(llvm::instructions(entry), [&](const llvm::Instruction& instruction) {
    return llvm::any_of(instruction.operand_values(), [&](const Value* operand) {
      if (!llvm::isa<llvm::ConstantPointerNull>(operand)) return false;
      return is_local(*operand) || (has_casts && operand->getType()->getPointerAddressSpace() == 0);
    });
  });
}

Value* with_mark(llvm::IRBuilderBase& builder, Value* pointer, bool is_set) {
  Value* bits = builder.CreatePtrToInt(pointer, builder.getInt64Ty());
  return builder.CreateIntToPtr(
      is_set ? builder.CreateOr(bits, mark) : builder.CreateAnd(bits, ~mark), pointer->getType());
}

void keep_null(llvm::AddrSpaceCastInst& cast) {
  llvm::IRBuilder<> builder(&cast);
  Value* from = cast.getPointerOperand();
  Value* to = is_local(cast)
                  ? with_mark(builder, builder.CreateAddrSpaceCast(from, cast.getType()), true)
                  : builder.CreateAddrSpaceCast(with_mark(builder, from, false), cast.getType());
  replace_and_erase(cast, builder.CreateSelect(builder.CreateIsNull(from),
                                               llvm::Constant::getNullValue(cast.getType()), to));
}

}  // namespace

void distinguish_local_null(llvm::Function& entry) {
  if (!can_tell(entry)) return;
  llvm::SmallVector<llvm::Constant*> variables;
  for (llvm::GlobalVariable& variable : entry.getParent()->globals()) {
    if (is_local(variable)) variables.push_back(&variable);
  }
  llvm::convertUsersOfConstantsToInstructions(variables, &entry);
  llvm::IRBuilder<> builder(&*entry.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (llvm::Constant* variable : variables) {
    Value* marked = with_mark(builder, variable, true);
    variable->replaceUsesWithIf(
        marked, [](const llvm::Use& use) { return llvm::isa<llvm::Instruction>(use.getUser()); });
  }
  for (llvm::AddrSpaceCastInst* cast : instructions_of<llvm::AddrSpaceCastInst>(entry)) {
    if (crosses_local(cast)) keep_null(*cast);
  }
}

}  // namespace plait::compiler::nvptx
