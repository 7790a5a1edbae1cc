#include "compiler/cpu/crossings.hpp"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IntrinsicInst.h>

#include "compiler/cpu/item_function.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

// In instructions. Strided values may cost more, since they are scalar and keep accesses
// contiguous.
constexpr unsigned recompute_limit = 12;
constexpr unsigned strided_recompute_limit = 64;
constexpr unsigned too_costly = 1000;

bool is_cheap(const Instruction& instruction) {
  if (as_query(instruction)) return true;
  if (instruction.isIntDivRem()) return isa<Constant>(instruction.getOperand(1));
  if (instruction.getOpcode() == Instruction::FDiv) return false;
  return isa<BinaryOperator, CastInst, CmpInst, GetElementPtrInst, SelectInst, MinMaxIntrinsic,
             FreezeInst>(instruction);
}

// Booleans are kept as bytes, so that each work-item has an address of its own.
Type* stored_type(Type* type) {
  return type->isIntOrIntVectorTy(1) ? type->getWithNewBitWidth(8) : type;
}

uint64_t stored_bytes(const Instruction& value) {
  return value.getDataLayout().getTypeAllocSize(stored_type(value.getType()));
}

// The uniform amount by which `next` is more than `phi`, if it is.
Value* uniform_step(IRBuilderBase& builder, PHINode& phi, Instruction& next,
                    const Divergence& group) {
  if (next.getNumOperands() != 2) return nullptr;
  const bool is_sum = next.getOpcode() == Instruction::Add;
  const unsigned other = is_sum && next.getOperand(1) == &phi ? 0 : 1;
  if (next.getOperand(1 - other) != &phi || !group.shape(next.getOperand(other)).is_uniform()) {
    return nullptr;
  }
  if (is_sum) return next.getOperand(other);
  if (!isa<GetElementPtrInst>(next)) return nullptr;
  return emitGEPOffset(&builder, phi.getDataLayout(), &next, /*NoAssumptions=*/true);
}

void split_induction(PHINode& phi, const Loop& loop, const Divergence& group) {
  auto* next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
  if (next == nullptr || isa<PHINode>(next) || phi.getType()->isVectorTy()) return;
  IRBuilder<> builder(next);
  Value* step = uniform_step(builder, phi, *next, group);
  if (step == nullptr) return;

  PHINode* sum = PHINode::Create(step->getType(), 2, "travelled", loop.getHeader()->begin());
  sum->addIncoming(Constant::getNullValue(step->getType()), loop.getLoopPreheader());
  sum->addIncoming(builder.CreateAdd(sum, step), loop.getLoopLatch());
  builder.SetInsertPoint(loop.getHeader()->getFirstInsertionPt());
  Value* start = phi.getIncomingValueForBlock(loop.getLoopPreheader());
  phi.replaceAllUsesWith(phi.getType()->isPointerTy() ? builder.CreatePtrAdd(start, sum)
                                                      : builder.CreateAdd(start, sum));
}

}  // namespace

bool Crossings::is_uniform(const Value* value) const {
  return group_ != nullptr && group_->shape(value).is_uniform();
}

unsigned Crossings::cost_to_recompute(Value* value) {
  auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr) return 0;
  if (group_ == nullptr || !is_cheap(*instruction)) return too_costly;
  if (const auto known = costs_.find(value); known != costs_.end()) return known->second;
  unsigned cost = 1;
  for (Value* operand : instruction->operands()) {
    if (!is_uniform(operand)) cost += cost_to_recompute(operand);
  }
  const bool strided =
      group_->shape(value).linearity != Linearity::None && value->getType()->isIntOrPtrTy();
  if (cost > (strided ? strided_recompute_limit : recompute_limit)) cost = too_costly;
  return costs_[value] = cost;
}

Value* Crossings::restore(IRBuilderBase& builder, Value* value, Restored& restored) {
  if (const auto* argument = dyn_cast<Argument>(value)) {
    return builder.GetInsertBlock()->getParent()->getArg(argument->getArgNo());
  }
  auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr) return value;
  if (Value* known = restored.lookup(value)) return known;

  // A uniform value costs nothing to keep, but one step of it shows the analysis its alignment.
  const bool keep = is_uniform(value) && any_of(instruction->operands(), IsaPred<Instruction>) &&
                    !isa<Constant>(*std::prev(instruction->op_end()));
  Value* result = nullptr;
  if (keep || cost_to_recompute(value) == too_costly) {
    result = load(builder, *instruction);
  } else {
    Instruction* copy = instruction->clone();
    for (Use& operand : copy->operands()) operand.set(restore(builder, operand, restored));
    result = builder.Insert(copy, value->getName());
  }
  return restored[value] = result;
}

Value* Crossings::load(IRBuilderBase& builder, Instruction& value) {
  const uint64_t bytes = stored_bytes(value);
  const auto [offset, is_new] = offsets_.try_emplace(&value);
  if (is_uniform(&value)) {
    if (is_new) offset->second = state_.add(bytes);
    const Function& region = *builder.GetInsertBlock()->getParent();
    return GroupState::load(builder, value.getType(), item_argument(region, ItemArgument::StateIn),
                            offset->second);
  }
  if (is_new) offset->second = memory_.add_array(bytes, Align(4));
  LoadInst* loaded = builder.CreateAlignedLoad(
      stored_type(value.getType()), ItemMemory::element(builder, offset->second, bytes), Align(1));
  if (group_ != nullptr && group_->shape(&value).linearity != Linearity::None) {
    hint_stride(*loaded, group_->shape(&value).stride);
  }
  return loaded->getType() == value.getType() ? loaded
                                              : builder.CreateTrunc(loaded, value.getType());
}

void Crossings::save(Instruction& copy, Instruction& original) const {
  const auto offset = offsets_.find(&original);
  if (offset == offsets_.end()) return;
  IRBuilder<> builder(copy.getParent(), *copy.getInsertionPointAfterDef());
  if (is_uniform(&original)) {
    GroupState::store(builder, &copy, item_argument(*copy.getFunction(), ItemArgument::StateOut),
                      offset->second);
    return;
  }
  Type* type = stored_type(copy.getType());
  builder.CreateAlignedStore(type == copy.getType() ? &copy : builder.CreateZExt(&copy, type),
                             ItemMemory::element(builder, offset->second, stored_bytes(copy)),
                             Align(1));
}

void split_inductions(const Divergence& group) {
  SmallVector<std::pair<PHINode*, const Loop*>> candidates;
  for (const Loop* loop : group.flow().loops().getLoopsInPreorder()) {
    const auto synchronizes = [](const BasicBlock* block) { return any_of(*block, is_barrier); };
    if (none_of(loop->blocks(), synchronizes)) continue;
    for (PHINode& phi : loop->getHeader()->phis()) {
      if (!group.shape(&phi).is_uniform()) candidates.emplace_back(&phi, loop);
    }
  }
  for (const auto& [phi, loop] : candidates) split_induction(*phi, *loop, group);
  for (const auto& [phi, loop] : candidates) {
    if (phi->use_empty()) phi->eraseFromParent();
  }
}

}  // namespace plait::compiler::cpu
