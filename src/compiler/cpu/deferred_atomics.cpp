#include "compiler/cpu/deferred_atomics.hpp"

#include <map>

#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/cpu/vectorizer/branching.hpp"
#include "compiler/cpu/vectorizer/vectorize.hpp"
#include "compiler/cpu/vectorizer/wide_types.hpp"
#include "compiler/passes/addresses.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

constexpr StringLiteral table_index = "plait.deferred";
constexpr uint64_t most_tables = 4;

// Each address has one slot, and takes it from whichever address had it before.
class Table {
  static constexpr uint64_t slots = 4096;
  // The low half of an address tells it from all others in a small buffer. This one is misaligned.
  static constexpr uint32_t no_tag = UINT32_MAX;

  // Where each array begins.
  static constexpr uint64_t tags = 0;
  static constexpr uint64_t sums = tags + 4 * slots;
  static constexpr uint64_t addresses = sums + 8 * slots;
  static constexpr uint64_t slots_in_use = addresses + 8 * slots;

 public:
  static constexpr uint64_t bytes = slots_in_use + 4 * slots;

  Table(IRBuilderBase& builder, Value* memory, const AtomicRMWInst& model)
      : builder_(builder),
        memory_(memory),
        operation_(model.getOperation()),
        type_(model.getType()),
        pointer_type_(model.getPointerOperand()->getType()),
        used_(make_variable(builder, builder.getInt64Ty())) {
    builder.CreateStore(builder.getInt64(0), used_);
    builder.CreateMemSet(memory, builder.getInt8(0xFF), sums - tags, Align(8));
  }

  void update(Value* address, Value* operand) {
    Type* word = builder_.getInt32Ty();
    Value* tag = builder_.CreatePtrToInt(address, word);
    Value* slot = builder_.CreateAnd(
        builder_.CreateLShr(tag, Log2_32(type_->getIntegerBitWidth() / 8)), slots - 1);
    Value* owner = load(tags, word, slot);
    const auto combine = [&]() -> Value* {
      const auto kind = operation_ == AtomicRMWInst::Sub ? AtomicRMWInst::Add : operation_;
      store(sums, buildAtomicRMWValue(kind, builder_, load(sums, type_, slot), operand), slot);
      return nullptr;
    };
    choose(builder_, builder_.CreateICmpEQ(owner, tag), combine, [&]() -> Value* {
      choose(
          builder_, builder_.CreateICmpNE(owner, builder_.getInt32(no_tag)),
          [&] { return pass_on(slot); }, [&] { return note_in_use(slot); });
      store(tags, tag, slot);
      store(sums, operand, slot);
      store(addresses, address, slot);
      return nullptr;
    });
  }

  void pass_on_all() {
    Value* used = builder_.CreateLoad(builder_.getInt64Ty(), used_);
    emit_if(builder_, builder_.CreateIsNotNull(used), [&] {
      emit_loop(builder_, builder_.getInt64(0), used, [&](Value* index) {
        pass_on(load(slots_in_use, builder_.getInt32Ty(), index));
        return builder_.CreateAdd(index, builder_.getInt64(1));
      });
    });
  }

 private:
  Value* element(uint64_t array, Type* type, Value* index) {
    return builder_.CreateGEP(type, builder_.CreatePtrAdd(memory_, builder_.getInt64(array)),
                              index);
  }
  Value* load(uint64_t array, Type* type, Value* index) {
    return builder_.CreateLoad(type, element(array, type, index));
  }
  void store(uint64_t array, Value* value, Value* index) {
    builder_.CreateStore(value, element(array, value->getType(), index));
  }

  Value* pass_on(Value* slot) {
    Value* address = load(addresses, pointer_type_, slot);
    builder_.CreateAtomicRMW(operation_, address, load(sums, type_, slot), {},
                             AtomicOrdering::Monotonic);
    return nullptr;
  }

  Value* note_in_use(Value* slot) {
    Value* used = builder_.CreateLoad(builder_.getInt64Ty(), used_);
    store(slots_in_use, slot, used);
    builder_.CreateStore(builder_.CreateAdd(used, builder_.getInt64(1)), used_);
    return nullptr;
  }

  IRBuilderBase& builder_;
  Value* memory_;
  AtomicRMWInst::BinOp operation_;
  Type* type_;
  Type* pointer_type_;
  Value* used_;
};

bool may_publish(const Instruction& instruction) {
  if (isa<FenceInst>(instruction))
    return getAtomicSyncScopeID(&instruction) != SyncScope::SingleThread;
  if (const auto* store = dyn_cast<StoreInst>(&instruction))
    return isReleaseOrStronger(store->getOrdering());
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction))
    return isReleaseOrStronger(update->getOrdering());
  const auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction);
  return swap != nullptr && isReleaseOrStronger(swap->getSuccessOrdering());
}

// Empty if the buffer is used for anything else.
SmallVector<AtomicRMWInst*> find_blind_updates(Argument& buffer) {
  SmallVector<AtomicRMWInst*> updates;
  for (Instruction* user : users_through_offsets(buffer)) {
    auto* update = dyn_cast<AtomicRMWInst>(user);
    if (update == nullptr || !update->use_empty() || !can_combine(*update)) return {};
    updates.push_back(update);
    if (update->getOperation() != updates.front()->getOperation() ||
        update->getType() != updates.front()->getType()) {
      return {};
    }
  }
  return updates;
}

}  // namespace

uint64_t mark_deferrable_atomics(Function& kernel, const KernelInfo& info,
                                 const LaunchFacts& facts) {
  if (!facts.small || !facts.disjoint_buffers || info.uses_addresses) return 0;
  uint64_t tables = 0;
  for (auto [argument, parameter] : zip_equal(kernel.args(), info.parameters)) {
    if (parameter.kind != ParameterKind::Buffer || tables == most_tables) continue;
    const SmallVector<AtomicRMWInst*> updates = find_blind_updates(argument);
    if (updates.empty()) continue;
    // The host may be watching the buffer, and be told to look or answer through another.
    if (tables == 0 && (any_of(instructions(kernel), may_publish) || may_poll(kernel))) return 0;
    Constant* index = ConstantInt::get(Type::getInt64Ty(kernel.getContext()), tables++);
    for (AtomicRMWInst* update : updates) {
      update->setMetadata(table_index,
                          MDNode::get(kernel.getContext(), ConstantAsMetadata::get(index)));
    }
  }
  return tables * Table::bytes;
}

void defer_marked_atomics(Function& entry, Instruction& tables) {
  IRBuilder<> builder(entry.getContext());
  // What `emit` adds in front of `place` may have branches.
  const auto emit_before = [&](Instruction* place, function_ref<void()> emit) {
    BasicBlock* head = place->getParent();
    BasicBlock* rest = head->splitBasicBlock(place);
    head->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(head);
    emit();
    builder.CreateBr(rest);
  };
  std::map<uint64_t, Table> by_index;
  for (AtomicRMWInst* update : instructions_of<AtomicRMWInst>(entry)) {
    const MDNode* mark = update->getMetadata(table_index);
    if (mark == nullptr) continue;
    const uint64_t index = mdconst::extract<ConstantInt>(mark->getOperand(0))->getZExtValue();
    builder.SetInsertPoint(tables.getNextNode());
    Value* memory = builder.CreatePtrAdd(&tables, builder.getInt64(index * Table::bytes));
    Table& table = by_index.try_emplace(index, builder, memory, *update).first->second;
    emit_before(update,
                [&] { table.update(update->getPointerOperand(), update->getValOperand()); });
    // The vectorizer derives each lane's result, even if none is used.
    replace_and_erase(*update, PoisonValue::get(update->getType()));
  }
  for (ReturnInst* end : instructions_of<ReturnInst>(entry)) {
    for (Table& table : make_second_range(by_index)) emit_before(end, [&] { table.pass_on_all(); });
  }
}

}  // namespace plait::compiler::cpu
