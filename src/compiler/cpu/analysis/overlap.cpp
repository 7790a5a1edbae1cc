#include "compiler/cpu/analysis/overlap.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/Operator.h>

#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::cpu {

using namespace llvm;

namespace {

bool excludes(const Instruction& access, const Instruction& other) {
  const MDNode* outside = access.getMetadata(LLVMContext::MD_noalias);
  const MDNode* inside = other.getMetadata(LLVMContext::MD_alias_scope);
  return outside != nullptr && inside != nullptr &&
         all_of(inside->operands(),
                [&](const MDOperand& scope) { return is_contained(outside->operands(), scope); });
}

}  // namespace

bool are_apart(const Instruction& a, const Instruction& b) {
  const auto is_in = [&](unsigned space) {
    return (getLoadStoreAddressSpace(&a) == space ? 1 : 0) +
           (getLoadStoreAddressSpace(&b) == space ? 1 : 0);
  };
  const bool one_is_private = is_in(0) == 1 && is_in(address_space::generic) == 0;
  return one_is_private || a.hasMetadata(LLVMContext::MD_invariant_load) ||
         b.hasMetadata(LLVMContext::MD_invariant_load) || excludes(a, b) || excludes(b, a);
}

int64_t bytes_of(const Instruction& access) {
  return access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access));
}

const SCEV* Offsets::address(Instruction& access) const {
  return evolution_.getSCEV(getLoadStorePointerOperand(&access));
}

const SCEV* Offsets::base(Instruction& access) const {
  return evolution_.getPointerBase(address(access));
}

const SCEV* Offsets::offset(Instruction& access) const {
  Type* type = IntegerType::get(access.getContext(), small_ ? 32 : 64);
  const auto resize = [&](const SCEV* it) { return evolution_.getTruncateOrSignExtend(it, type); };
  Value* pointer = getLoadStorePointerOperand(&access);
  SmallVector<const SCEV*, 4> terms;
  // LLVM would spell an extended index in ways that no longer compare equal once truncated.
  for (GEPOperator* step = nullptr; (step = dyn_cast<GEPOperator>(pointer)) != nullptr;
       pointer = step->getPointerOperand()) {
    SmallMapVector<Value*, APInt, 4> scales;
    APInt constant(64, 0);
    if (!step->collectOffset(access.getDataLayout(), 64, scales, constant)) break;
    terms.push_back(resize(evolution_.getConstant(constant)));
    for (auto [index, scale] : scales) {
      if (small_ && isa<ZExtInst, SExtInst>(index) && cast<CastInst>(index)->getSrcTy() == type) {
        index = cast<CastInst>(index)->getOperand(0);
      }
      terms.push_back(evolution_.getMulExpr(resize(evolution_.getSCEV(index)),
                                            resize(evolution_.getConstant(scale))));
    }
  }
  terms.push_back(resize(evolution_.removePointerBase(evolution_.getSCEV(pointer))));
  return evolution_.getAddExpr(terms);
}

std::optional<int64_t> Offsets::lead(Instruction& access, Instruction& other) const {
  if (base(access) != base(other)) return std::nullopt;
  const std::optional<APInt> bytes =
      evolution_.computeConstantDifference(offset(access), offset(other));
  return bytes ? bytes->trySExtValue() : std::nullopt;
}

}  // namespace plait::compiler::cpu
