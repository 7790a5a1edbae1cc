// The accesses of analysis/walks.hpp. Each goes through a tile that has one wide value for each of
// the next few turns.
#include "compiler/cpu/vectorizer/addresses.hpp"
#include "compiler/cpu/vectorizer/branching.hpp"
#include "compiler/cpu/vectorizer/wide_types.hpp"
#include "compiler/cpu/vectorizer/widen.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;
using Square = SmallVector<Value*, 16>;

// Each stage swaps the blocks that lie off the diagonal, at one size.
void transpose(IRBuilderBase& builder, Square& square) {
  const unsigned side = square.size();
  for (unsigned block = side / 2; block != 0; block /= 2) {
    SmallVector<int, 16> upper;
    SmallVector<int, 16> lower;
    for (unsigned column = 0; column < side; ++column) {
      upper.push_back((column & block) != 0 ? side + column - block : column);
      lower.push_back((column & block) != 0 ? side + column : column + block);
    }
    for (unsigned row = 0; row < side; ++row) {
      if ((row & block) != 0) continue;
      Value* first = square[row];
      square[row] = builder.CreateShuffleVector(first, square[row + block], upper);
      square[row + block] = builder.CreateShuffleVector(first, square[row + block], lower);
    }
  }
}

// Defines `void (ptr tile, i64 pitch, ptr rows, ptr counts)`, which moves a square between a tile
// and the first `counts[i]` elements at each address `rows[i]`. If the pitch is negative, those are
// the last ones.
void define_mover(Function& mover, FixedVectorType* type, bool loads, const VectorUnit& unit) {
  mover.addFnAttr(Attribute::NoInline);
  mover.addFnAttr("prefer-vector-width", "512");
  mover.setDoesNotThrow();
  IRBuilder<> builder(BasicBlock::Create(mover.getContext(), "entry", &mover));
  const unsigned side = type->getNumElements();
  Type* word = builder.getInt32Ty();
  const auto entry = [&](Type* element, unsigned table, unsigned index) {
    return builder.CreateLoad(element,
                              builder.CreateConstGEP1_32(element, mover.getArg(table), index));
  };
  const auto in_tile = [&](unsigned index) {
    return builder.CreatePtrAdd(mover.getArg(0),
                                builder.CreateMul(mover.getArg(1), builder.getInt64(index)));
  };
  Value* ranks = builder.CreateSelect(builder.CreateIsNeg(mover.getArg(1)),
                                      builder.CreateXor(lane_steps(word, side, 1), side - 1),
                                      lane_steps(word, side, 1));
  // Too many rows are walked at once for the processor to foresee them.
  Value* ahead = builder.CreateSelect(builder.CreateIsNeg(mover.getArg(1)), builder.getInt64(-128),
                                      builder.getInt64(128));
  const auto move_row = [&](unsigned index, Value* stored) {
    Value* row = entry(builder.getPtrTy(), 2, index);
    prefetch(builder, builder.CreatePtrAdd(row, ahead));
    Value* count = entry(word, 3, index);
    const auto move = [&](Value* mask) -> Value* {
      if (loads) return builder.CreateMaskedLoad(type, row, Align(1), mask);
      builder.CreateMaskedStore(stored, row, Align(1), mask);
      return nullptr;
    };
    const auto move_some = [&] {
      return move(builder.CreateICmpSLT(ranks, broadcast(builder, count, side)));
    };
    if (loads || unit.has_mask_registers) return move_some();
    return choose(
        builder, builder.CreateICmpEQ(count, builder.getInt32(side)),
        [&] { return move(builder.getAllOnesMask(type->getElementCount())); }, move_some);
  };
  Square square;
  for (unsigned index = 0; index < side; ++index) {
    square.push_back(loads ? move_row(index, nullptr)
                           : builder.CreateAlignedLoad(type, in_tile(index), Align(1)));
  }
  transpose(builder, square);
  for (const auto& [index, value] : enumerate(square)) {
    if (loads) {
      builder.CreateAlignedStore(value, in_tile(index), Align(1));
    } else {
      move_row(index, value);
    }
  }
  builder.CreateRetVoid();
}

class Walker {
 public:
  Walker(LaneValues& values, Instruction& access, const Walk& walk, unsigned row, Value* on)
      : values_(values),
        builder_(values.builder),
        access_(access),
        walk_(walk),
        row_(row),
        on_(on),
        wide_(wide_type(getLoadStoreType(&access), values.lanes())),
        bytes_(wide_->getScalarSizeInBits() / 8),
        side_(values.unit.register_bytes / bytes_),
        tile_(values.tile(access, ArrayType::get(wide_, side_))),
        turn_(values.first(walk.turn, row)),
        place_(builder_.CreateAnd(turn_, side_ - 1)) {}

  Value* load() {
    rarely(builder_.CreateIsNull(place_), [&] {
      Value* left = builder_.CreateSub(values_.wide(walk_.turns, row_), spread(turn_));
      move(builder_.getInt64(0),
           builder_.CreateBinaryIntrinsic(Intrinsic::umin, left, spread(builder_.getInt64(side_))));
    });
    return builder_.CreateLoad(wide_, builder_.CreateGEP(wide_, tile_, place_));
  }

  void store(Value* value) {
    builder_.CreateStore(values_.wide(value, row_), builder_.CreateGEP(wide_, tile_, place_));
    Value* done = builder_.CreateAdd(turn_, builder_.getInt64(1));
    Value* ends =
        values_.shape(walk_.turns).is_lane_uniform()
            ? builder_.CreateICmpEQ(values_.first(walk_.turns, row_), done)
            : any_lane(builder_, builder_.CreateLogicalAnd(
                                     on_, builder_.CreateICmpEQ(values_.wide(walk_.turns, row_),
                                                                spread(done))));
    // Lanes that go on when another ends store the same elements again later.
    rarely(builder_.CreateOr(builder_.CreateICmpEQ(place_, builder_.getInt64(side_ - 1)), ends),
           [&] { move(place_, spread(builder_.CreateAdd(place_, builder_.getInt64(1)))); });
  }

 private:
  Value* spread(Value* value) { return broadcast(builder_, value, values_.lanes()); }

  void rarely(Value* condition, function_ref<void()> body) {
    choose(
        builder_, builder_.CreateNot(condition), [] { return nullptr; },
        [&] {
          body();
          return nullptr;
        });
  }

  Value* as_table(Value* vector) {
    AllocaInst* table = make_variable(builder_, vector->getType());
    builder_.CreateStore(vector, table);
    return table;
  }

  Function& mover() {
    const bool loads = isa<LoadInst>(access_);
    llvm::Module& module = *access_.getModule();
    const std::string name = (Twine(loads ? "plait.fill." : "plait.drain.") + Twine(bytes_)).str();
    if (Function* known = module.getFunction(name)) return *known;
    Type* pointer = builder_.getPtrTy();
    auto* type = FunctionType::get(builder_.getVoidTy(),
                                   {pointer, builder_.getInt64Ty(), pointer, pointer}, false);
    Function& made = *Function::Create(type, GlobalValue::InternalLinkage, name, module);
    define_mover(made, FixedVectorType::get(builder_.getIntNTy(8 * bytes_), side_), loads,
                 values_.unit);
    return made;
  }

  // Each lane's run of `counts` elements begins `back` elements before the present one.
  void move(Value* back, Value* counts) {
    Value* rows = Addresses(values_, getLoadStorePointerOperand(&access_), row_, on_).all();
    // Backward, the square begins at the last turn's element, and so in the tile's last place.
    const int64_t step = walk_.is_backward ? -int64_t{bytes_} : int64_t{bytes_};
    const uint64_t start = walk_.is_backward ? side_ - 1 : 0;
    rows = builder_.CreatePtrAdd(
        rows, builder_.CreateMul(builder_.CreateSub(builder_.getInt64(start), back),
                                 builder_.getInt64(step)));
    Value* tile = builder_.CreateConstGEP1_64(wide_, tile_, start);
    rows = as_table(repeat_last_on(builder_, rows, on_));
    counts = builder_.CreateTrunc(counts, counts->getType()->getWithNewBitWidth(32));
    counts =
        as_table(builder_.CreateSelect(on_, counts, Constant::getNullValue(counts->getType())));
    for (uint64_t lane = 0; lane < values_.lanes(); lane += side_) {
      const auto from_lane = [&](Value* table, uint64_t bytes) {
        return builder_.CreatePtrAdd(table, builder_.getInt64(lane * bytes));
      };
      builder_.CreateCall(&mover(),
                          {from_lane(tile, bytes_), builder_.getInt64(values_.lanes() * step),
                           from_lane(rows, 8), from_lane(counts, 4)});
    }
  }

  LaneValues& values_;
  IRBuilderBase& builder_;
  Instruction& access_;
  const Walk& walk_;
  unsigned row_;
  Value* on_;
  Type* wide_;
  unsigned bytes_;
  unsigned side_;  // The elements in a register, and so the turns in a tile.
  Value* tile_;
  Value* turn_;
  Value* place_;
};

}  // namespace

const Walk* as_walk(const LaneValues& values, const Instruction& access) {
  const auto found = values.walks->by_access.find(&access);
  if (found == values.walks->by_access.end()) return nullptr;
  // So few lanes may share what more would not.
  if (values.shape(getLoadStorePointerOperand(&access)).is_lane_uniform()) return nullptr;
  const bool fills_squares = values.lanes() * getLoadStoreType(&access)->getScalarSizeInBits() >=
                             8 * values.unit.register_bytes;
  const bool by_row = values.shape(&access).by_row || values.shape(found->second.turns).by_row;
  return fills_squares && !by_row ? &found->second : nullptr;
}

Value* widen_walk(LaneValues& values, Instruction& access, const Walk& walk, unsigned row,
                  Value* on) {
  Walker walker(values, access, walk, row, on);
  if (isa<LoadInst>(access)) return walker.load();
  walker.store(cast<StoreInst>(access).getValueOperand());
  return nullptr;
}

}  // namespace plait::compiler::cpu
