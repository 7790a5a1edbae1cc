#include "compiler/passes/generic_pointers.hpp"

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {

bool has_generic_pointers(const llvm::Function& function) {
  const llvm::Type* generic = llvm::PointerType::get(function.getContext(), address_space::generic);
  return llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
    return llvm::any_of(instruction.operand_values(),
                        [&](const llvm::Value* operand) { return operand->getType() == generic; });
  });
}

void unify_null_pointers(llvm::Function& function) {
  const auto null_in = [&](unsigned space) {
    return llvm::ConstantPointerNull::get(llvm::PointerType::get(function.getContext(), space));
  };
  const auto unify = [&](unsigned from, unsigned to) {
    llvm::ConstantExpr::getAddrSpaceCast(null_in(from), null_in(to)->getType())
        ->replaceAllUsesWith(null_in(to));
  };
  constexpr std::array named{address_space::private_memory, address_space::global,
                             address_space::local};
  for (const unsigned space : named) unify(address_space::generic, space);
  for (const unsigned space : named) unify(space, address_space::generic);
  for (llvm::AddrSpaceCastInst* cast : instructions_of<llvm::AddrSpaceCastInst>(function)) {
    if (llvm::isa<llvm::ConstantPointerNull>(cast->getPointerOperand())) {
      replace_and_erase(*cast, null_in(cast->getDestAddressSpace()));
    }
  }
}

}  // namespace plait::compiler
