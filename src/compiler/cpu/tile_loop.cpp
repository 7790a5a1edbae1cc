#include "compiler/cpu/tile_loop.hpp"

#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "compiler/cpu/deferred_atomics.hpp"
#include "compiler/cpu/native_kernel.hpp"
#include "compiler/cpu/vectorizer/branching.hpp"
#include "compiler/cpu/vectorizer/wide_types.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/keep_calls.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;
using Values3 = std::array<Value*, 3>;

// Beyond these instructions, each region becomes a function and the group's state stays in memory.
constexpr unsigned large_kernel = 4000;

Function& declare_entry(llvm::Module& module) {
  IRBuilder<> types(module.getContext());
  Type* pointer = types.getPtrTy();
  auto* type =
      FunctionType::get(types.getVoidTy(),
                        {pointer, pointer, pointer, types.getInt64Ty(), types.getInt64Ty()}, false);
  Function& entry = *Function::Create(type, GlobalValue::ExternalLinkage, entry_name, module);
  for (unsigned index = 0; index < 3; ++index) entry.addParamAttr(index, Attribute::NoAlias);
  entry.setDoesNotThrow();
  entry.addFnAttr("prefer-vector-width", "512");
  entry.addFnAttr("probe-stack", "inline-asm");
  return entry;
}

class TileLoop {
 public:
  TileLoop(const Regions& regions, ArrayRef<RegionCode> code, const PlanningFacts& facts)
      : regions_(regions),
        code_(code),
        facts_(facts),
        axes_(facts.settings.axes),
        model_(*regions.list.front().function),
        entry_(declare_entry(*model_.getParent())),
        builder_(BasicBlock::Create(model_.getContext(), "entry", &entry_)),
        arguments_(model_.arg_size()),
        is_large_(code.size() > 1 && model_.getParent()->getInstructionCount() > large_kernel) {}

  TileCode build(const KernelInfo& kernel) {
    place_local_variables();
    Instruction& atomic_tables = reserve(facts_.atomic_table_bytes);
    for (const ItemArgument state : {ItemArgument::StateIn, ItemArgument::StateOut}) {
      argument(state) = is_large_ && state == ItemArgument::StateOut
                            ? &reserve(regions_.state.bytes())
                            : make_state_variable();
    }
    result_.has_rows = facts_.tiles != TileKind::Free || code_.front().width.rows > 1 ||
                       !item_argument(model_, ItemArgument::Position, axes_.rows)->use_empty();
    load_arguments(kernel, result_.static_local_bytes);
    for_each_tile([&] { run_regions(); });
    builder_.CreateRetVoid();
    inline_regions();
    defer_marked_atomics(entry_, atomic_tables);
    return result_;
  }

 private:
  Value* number(uint64_t value) { return builder_.getInt64(value); }
  Value* sum(Value* a, Value* b) { return builder_.CreateAdd(a, b, "", true, true); }
  Value*& argument(ItemArgument which, unsigned axis = 0) {
    return arguments_[item_argument(model_, which, axis)->getArgNo()];
  }

  Value* tiling(size_t offset, unsigned axis = 0) {
    IRBuilder<> at_start(&entry_.getEntryBlock(), entry_.getEntryBlock().begin());
    return at_start.CreateLoad(at_start.getInt64Ty(),
                               at_start.CreatePtrAdd(entry_.getArg(1), number(offset + 8 * axis)));
  }

  Value* local_memory(Value* offset) {
    return builder_.CreateAddrSpaceCast(builder_.CreatePtrAdd(entry_.getArg(2), offset),
                                        builder_.getPtrTy(address_space::local));
  }

  void place_local_variables() {
    uint64_t size = 0;
    for (GlobalVariable& variable : model_.getParent()->globals()) {
      if (variable.getAddressSpace() != address_space::local) continue;
      const uint64_t bytes = variable.getDataLayout().getTypeAllocSize(variable.getValueType());
      // Arrays begin on a cache line, so that whole vectors do not straddle two.
      size = alignTo(size, std::max(variable.getAlign().valueOrOne(), Align(bytes >= 64 ? 64 : 8)));
      local_variables_.emplace_back(&variable, local_memory(number(size)));
      size += bytes;
    }
    reserve(size);
  }

  void load_arguments(const KernelInfo& kernel, uint64_t static_local_bytes) {
    for (const auto& [index, parameter] : enumerate(kernel.parameters)) {
      Type* type = model_.getArg(index)->getType();
      Value* slot = builder_.CreatePtrAdd(entry_.getArg(0), number(parameter.offset));
      if (parameter.kind == ParameterKind::Local) {
        Value* offset = builder_.CreateAlignedLoad(builder_.getInt64Ty(), slot, Align(1));
        arguments_[index] = local_memory(sum(offset, number(static_local_bytes)));
      } else if (parameter.kind == ParameterKind::Value && type->isPointerTy()) {
        AllocaInst* copy =
            make_variable(builder_, ArrayType::get(builder_.getInt8Ty(), parameter.size));
        copy->setAlignment(Align(memory_alignment));
        builder_.CreateMemCpy(copy, copy->getAlign(), slot, Align(1), parameter.size);
        arguments_[index] = copy;
      } else {
        arguments_[index] = builder_.CreateAlignedLoad(type, slot, Align(1));
      }
    }
    argument(ItemArgument::ItemMemory) =
        builder_.CreatePtrAdd(entry_.getArg(2), tiling(offsetof(Tiling, items_offset)));
  }

  AllocaInst* make_state_variable() {
    AllocaInst* memory =
        make_variable(builder_, ArrayType::get(builder_.getInt8Ty(), regions_.state.bytes()));
    memory->setAlignment(Align(8));
    return memory;
  }

  // Takes memory from the start of the arena.
  Instruction& reserve(uint64_t bytes) {
    Value* start = builder_.CreatePtrAdd(entry_.getArg(2), number(result_.static_local_bytes));
    result_.static_local_bytes += round_up(bytes, memory_alignment);
    return *cast<Instruction>(start);
  }

  // Divides once to find the first tile, and counts from there.
  void for_each_tile(function_ref<void()> body) {
    const std::array order{axes_.lanes, axes_.rows, axes_.planes};
    Values3 counts;
    Values3 variables;
    Value* rest = entry_.getArg(3);
    for (const unsigned axis : order) {
      counts[axis] = tiling(offsetof(Tiling, tile_count), axis);
      variables[axis] = make_variable(builder_, builder_.getInt64Ty());
      builder_.CreateStore(builder_.CreateURem(rest, counts[axis]), variables[axis]);
      rest = builder_.CreateUDiv(rest, counts[axis]);
    }
    emit_loop(builder_, entry_.getArg(3), entry_.getArg(4), [&](Value* tile) {
      for (const unsigned axis : order) {
        enter_tile(axis, builder_.CreateLoad(builder_.getInt64Ty(), variables[axis]));
      }
      sides_ = extent_;
      if (facts_.tiles == TileKind::FlatGroup) {
        extent_ = {builder_.CreateMul(extent_[0], builder_.CreateMul(extent_[1], extent_[2])),
                   number(1), number(1)};
      }
      body();
      Value* carry = number(1);
      for (const unsigned axis : order) {
        Value* next = sum(tile_[axis], carry);
        Value* wraps = builder_.CreateICmpEQ(next, counts[axis]);
        builder_.CreateStore(builder_.CreateSelect(wraps, number(0), next), variables[axis]);
        carry = builder_.CreateZExt(wraps, builder_.getInt64Ty());
      }
      return sum(tile, number(1));
    });
  }

  void enter_tile(unsigned axis, Value* index) {
    tile_[axis] = index;
    // Each level of loops makes LLVM's analyses of the inner ones much slower.
    const bool is_flat = facts_.tiles == TileKind::Free &&
                         (axis == axes_.planes || (axis == axes_.rows && !result_.has_rows));
    Value* size = number(facts_.group_size ? (*facts_.group_size)[axis] : 1);
    if (!facts_.group_size && !is_flat) size = tiling(offsetof(Tiling, tile_size), axis);
    Value* start = builder_.CreateMul(index, size);
    argument(ItemArgument::Origin, axis) =
        builder_.CreateAdd(start, tiling(offsetof(Tiling, global_offset), axis));
    extent_[axis] = size;
    if (is_flat || (facts_.tiles != TileKind::Free && !facts_.uneven_groups)) return;
    Value* left = builder_.CreateSub(tiling(offsetof(Tiling, global_size), axis), start);
    extent_[axis] = builder_.CreateBinaryIntrinsic(Intrinsic::umin, size, left);
  }

  void run_regions() {
    if (regions_.list.size() == 1) return run_region(0);
    Value* state = argument(ItemArgument::StateOut);
    builder_.CreateMemSet(state, builder_.getInt8(0), regions_.state.bytes(), Align(8));
    SmallVector<BasicBlock*> starts{make_block(builder_, "finished")};
    while (starts.size() < regions_.list.size()) starts.push_back(make_block(builder_, "region"));
    BasicBlock* pick = regions_.may_part ? pick_pending_region(starts) : nullptr;

    for (const auto& [index, region] : enumerate(regions_.list)) {
      if (index > 0) builder_.SetInsertPoint(starts[index]);
      if (pick != nullptr)
        GroupState::store(builder_, builder_.getInt8(0), state, region.pending_flag);
      copy_state_for(*region.function);
      emit_piece(is_large_, [&] { run_region(index); });
      if (pick != nullptr) {
        builder_.CreateBr(pick);
        continue;
      }
      SwitchInst* next = builder_.CreateSwitch(
          GroupState::load(builder_, builder_.getInt32Ty(), state, GroupState::next_region),
          starts[region.successors.front()]);
      for (const unsigned other : drop_begin(region.successors)) {
        next->addCase(builder_.getInt32(other), starts[other]);
      }
    }
    builder_.SetInsertPoint(starts[Region::finished]);
  }

  // Only what the region reads, since all of it for each region would be quadratic.
  void copy_state_for(const Function& region) {
    const Argument* state = item_argument(region, ItemArgument::StateIn);
    for (const Instruction& instruction : instructions(region)) {
      const auto* load = dyn_cast<LoadInst>(&instruction);
      int64_t offset = 0;
      if (load == nullptr || GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset,
                                                              load->getDataLayout()) != state) {
        continue;
      }
      Value* value =
          GroupState::load(builder_, load->getType(), argument(ItemArgument::StateOut), offset);
      GroupState::store(builder_, value, argument(ItemArgument::StateIn), offset);
    }
  }

  BasicBlock* pick_pending_region(ArrayRef<BasicBlock*> starts) {
    BasicBlock* pick = make_block(builder_, "pick");
    IRBuilder<> builder(pick);
    for (size_t index = 1; index < starts.size(); ++index) {
      Value* pending =
          GroupState::load(builder, builder.getInt8Ty(), argument(ItemArgument::StateOut),
                           regions_.list[index].pending_flag);
      BasicBlock* otherwise = make_block(builder, "pick");
      builder.CreateCondBr(builder.CreateIsNotNull(pending), starts[index], otherwise);
      builder.SetInsertPoint(otherwise);
    }
    builder.CreateBr(starts[Region::finished]);
    return pick;
  }

  // A loop over the tile's extent in steps of at least `step`, unless one is known to cover it.
  void along(unsigned axis, uint64_t step, function_ref<Value*(Value*)> body) {
    const auto* extent = dyn_cast<ConstantInt>(extent_[axis]);
    if (extent != nullptr && extent->getZExtValue() <= step) {
      body(number(0));
    } else {
      emit_loop(builder_, number(0), extent_[axis], body);
    }
  }

  void emit_piece(bool may_outline, function_ref<void()> body) {
    if (!may_outline) return body();
    const auto go_on_in_new_block = [&] {
      BasicBlock* block = make_block(builder_, "piece");
      builder_.CreateBr(block);
      builder_.SetInsertPoint(block);
      return block;
    };
    BasicBlock* first = go_on_in_new_block();
    body();
    result_.pieces.push_back({first, go_on_in_new_block()});
  }

  void run_region(size_t index) {
    const RegionCode& code = code_[index];
    const Width width = code.width;
    along(axes_.planes, 1, [&](Value* plane) {
      along(axes_.rows, width.rows, [&](Value* row) {
        Value* rows = number(width.rows);
        if (code.partial != nullptr && width.rows > 1) {
          rows = builder_.CreateBinaryIntrinsic(Intrinsic::umin, rows,
                                                builder_.CreateSub(extent_[axes_.rows], row));
        }
        run_rows(regions_.list[index], code, plane, row, rows);
        return sum(row, number(width.rows));
      });
      return sum(plane, number(1));
    });
  }

  void run_rows(const Region& region, const RegionCode& code, Value* plane, Value* row,
                Value* rows) {
    Value* length = extent_[axes_.lanes];
    Value* state = argument(ItemArgument::StateOut);
    along(axes_.lanes, code.width.lanes, [&](Value* lane) {
      if (region.idles_to_row_end) {
        GroupState::store(builder_, builder_.getInt8(0), state, GroupState::row_is_busy);
      }
      Value* next = sum(lane, number(code.width.lanes));
      if (code.partial == nullptr) {
        call(*code.whole, code.width, {lane, row, plane});
      } else {
        Value* done = builder_.getFalse();
        if (code.whole != nullptr) {
          Value* fits = builder_.CreateAnd(builder_.CreateICmpULE(next, length),
                                           builder_.CreateICmpEQ(rows, number(code.width.rows)));
          done = choose(
              builder_, fits, [&] { return call(*code.whole, code.width, {lane, row, plane}); },
              [&] { return builder_.getFalse(); });
        }
        emit_if(builder_, builder_.CreateNot(done), [&] {
          emit_piece(code.whole != nullptr && regions_.list.size() == 1, [&] {
            run_edge(code, {lane, row, plane},
                     builder_.CreateBinaryIntrinsic(Intrinsic::umin, next, length), rows);
          });
        });
      }
      if (!region.idles_to_row_end) return next;
      Value* busy =
          GroupState::load(builder_, builder_.getInt8Ty(), state, GroupState::row_is_busy);
      return builder_.CreateSelect(builder_.CreateIsNotNull(busy), next, length);
    });
  }

  void run_edge(const RegionCode& code, const Values3& start, Value* end, Value* rows) {
    const auto repeat = [&](bool once, Value* from, Value* to, uint64_t step,
                            function_ref<void(Value*)> body) {
      if (once) return body(from);
      emit_loop(builder_, from, to, [&](Value* index) {
        body(index);
        return sum(index, number(step));
      });
    };
    repeat(code.width.rows == 1, start[1], sum(start[1], rows), 1, [&](Value* row) {
      repeat(code.width.lanes == code.partial_lanes, start[0], end, code.partial_lanes,
             [&](Value* lane) {
               call(*code.partial, code.width, {lane, row, start[2]},
                    builder_.CreateTrunc(builder_.CreateSub(end, lane), builder_.getInt32Ty()));
             });
    });
  }

  // `place` is the lane, the row and the plane.
  Value* call(Function& function, Width width, const Values3& place, Value* count = nullptr) {
    argument(ItemArgument::Position, axes_.lanes) = place[0];
    argument(ItemArgument::Position, axes_.rows) = place[1];
    argument(ItemArgument::Position, axes_.planes) = place[2];
    if (regions_.list.size() == 1) {
      // With no barrier, each vector uses the slots of the one before.
      argument(ItemArgument::Slot) = number(0);
      argument(ItemArgument::SlotPitch) = number(width.lanes);
      argument(ItemArgument::SlotCount) = number(width.items());
    } else {
      Value* row = sum(builder_.CreateMul(place[2], extent_[axes_.rows]), place[1]);
      argument(ItemArgument::Slot) = sum(builder_.CreateMul(row, extent_[axes_.lanes]), place[0]);
      argument(ItemArgument::SlotPitch) = extent_[axes_.lanes];
      argument(ItemArgument::SlotCount) = facts_.tile_size
                                              ? number(slots_for_group(volume(*facts_.tile_size)))
                                              : tiling(offsetof(Tiling, item_slots));
    }
    SmallVector<Value*> arguments = arguments_;
    if (count != nullptr) arguments.push_back(count);
    return calls_.emplace_back(builder_.CreateCall(&function, arguments));
  }

  Value* arena_bound(unsigned which) {
    const std::array offsets{number(0), tiling(offsetof(Tiling, items_offset)),
                             tiling(offsetof(Tiling, arena_bytes))};
    IRBuilder<> builder(entry_.getEntryBlock().getTerminator());
    return builder.CreateAdd(builder.CreatePtrToInt(entry_.getArg(2), builder.getInt64Ty()),
                             offsets[which]);
  }

  Value* answer(AxisQuery asked) {
    switch (asked.query) {
      case Query::GroupId:
        return tile_[asked.axis];
      case Query::GlobalSize:
        return tiling(offsetof(Tiling, global_size), asked.axis);
      case Query::LocalSize:
        if (facts_.uneven_groups) return sides_[asked.axis];
        [[fallthrough]];
      case Query::EnqueuedLocalSize:
        return tiling(offsetof(Tiling, local_size), asked.axis);
      case Query::Arena:
        return arena_bound(asked.axis);
      case Query::GroupCount:
        return tiling(offsetof(Tiling, group_count), asked.axis);
      case Query::GlobalOffset:
        return tiling(offsetof(Tiling, global_offset), asked.axis);
      default:
        return tiling(offsetof(Tiling, dimensions));
    }
  }

  void inline_regions() {
    for (CallInst* call : calls_) {
      InlineFunctionInfo unused;
      InlineFunction(*call, unused, false, nullptr, /*InsertLifetime=*/false);
    }
    for (Function& function : make_early_inc_range(*entry_.getParent())) {
      if (&function != &entry_ && !function.isDeclaration() && !is_kept(function))
        function.eraseFromParent();
    }
    for (CallInst* call : instructions_of<CallInst>(entry_)) {
      if (const auto asked = as_query(*call)) {
        replace_and_erase(*call, answer(*asked));
      } else if (is_unanimous(*call)) {
        replace_and_erase(*call, call->getArgOperand(0));  // Its region stayed scalar.
      }
    }
    for (const auto& [variable, address] : local_variables_) {
      convertUsersOfConstantsToInstructions({variable});
      variable->removeDeadConstantUsers();
      variable->replaceAllUsesWith(address);
      variable->eraseFromParent();
    }
  }

  const Regions& regions_;
  ArrayRef<RegionCode> code_;
  const PlanningFacts& facts_;
  AxisOrder axes_;
  Function& model_;  // All regions take the same arguments.
  Function& entry_;
  IRBuilder<> builder_;
  SmallVector<Value*> arguments_;
  bool is_large_;
  Values3 tile_{};
  Values3 sides_{};
  Values3 extent_{};  // The same, unless the group is flattened.
  SmallVector<CallInst*> calls_;
  TileCode result_;
  SmallVector<std::pair<GlobalVariable*, Value*>> local_variables_;
};

}  // namespace

TileCode build_tile_loop(const KernelInfo& kernel, const Regions& regions,
                         ArrayRef<RegionCode> code, const PlanningFacts& facts) {
  return TileLoop(regions, code, facts).build(kernel);
}

}  // namespace plait::compiler::cpu
