// What has to be done one lane after another.
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include "compiler/cpu/vectorizer/branching.hpp"
#include "compiler/cpu/vectorizer/vectorize.hpp"
#include "compiler/cpu/vectorizer/wide_types.hpp"
#include "compiler/cpu/vectorizer/widen.hpp"
#include "compiler/ir/remarks.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

// A wide value on the stack, where a loop can index its lanes. Odd integers, such as booleans,
// would be packed there, so they are extended.
class LaneArray {
 public:
  LaneArray(IRBuilderBase& builder, Type* type, unsigned lanes)
      : builder_(builder), type_(type), stored_(type), lanes_(lanes) {
    if (type->isIntOrIntVectorTy()) {
      stored_ = type->getWithNewBitWidth(
          std::max<uint64_t>(8, PowerOf2Ceil(type->getScalarSizeInBits())));
    }
    memory_ = make_variable(builder, wide_type(stored_, lanes));
  }

  void set_all(Value* wide) { store(wide, wide_type(stored_, lanes_), memory_); }
  Value* get_all() { return load(wide_type(stored_, lanes_), wide_type(type_, lanes_), memory_); }
  void set(Value* lane, Value* value) { store(value, stored_, address(lane)); }
  Value* get(Value* lane) { return load(stored_, type_, address(lane)); }

 private:
  Value* address(Value* lane) {
    return builder_.CreateGEP(ArrayType::get(stored_->getScalarType(), element_count(stored_)),
                              memory_, lane);
  }
  void store(Value* value, Type* as, Value* to) {
    builder_.CreateAlignedStore(builder_.CreateZExt(value, as), to, Align(1));
  }
  Value* load(Type* stored, Type* as, Value* from) {
    return builder_.CreateTrunc(builder_.CreateAlignedLoad(stored, from, Align(1)), as);
  }

  IRBuilderBase& builder_;
  Type* type_;
  Type* stored_;
  unsigned lanes_;
  Value* memory_ = nullptr;
};

void for_each_lane(IRBuilderBase& builder, Value* on, function_ref<void(Value*)> body) {
  if (is_all_on(on)) {
    emit_loop(builder, builder.getInt64(0), builder.getInt64(element_count(on->getType())),
              [&](Value* lane) {
                body(lane);
                return builder.CreateAdd(lane, builder.getInt64(1));
              });
    return;
  }
  // The loop's index is the set of lanes that are off or done, which ends as all ones.
  Value* all = builder.getInt64(-1);
  Value* off = builder.CreateNot(builder.CreateZExt(lane_bits(builder, on), all->getType()));
  emit_if(builder, builder.CreateICmpNE(off, all), [&] {
    emit_loop(builder, off, all, [&](Value* done) {
      body(builder.CreateBinaryIntrinsic(Intrinsic::cttz, builder.CreateNot(done),
                                         builder.getTrue()));
      return builder.CreateOr(done, builder.CreateAdd(done, builder.getInt64(1)));
    });
  });
}

// The value that an integer atomic of this kind leaves unchanged, if lanes can be combined for it.
std::optional<APInt> identity_of(const AtomicRMWInst& atomic) {
  if (!atomic.getType()->isIntegerTy() || atomic.getOrdering() != AtomicOrdering::Monotonic) {
    return std::nullopt;
  }
  const unsigned bits = atomic.getType()->getIntegerBitWidth();
  switch (atomic.getOperation()) {
    case AtomicRMWInst::Add:
    case AtomicRMWInst::Sub:
    case AtomicRMWInst::Or:
    case AtomicRMWInst::Xor:
    case AtomicRMWInst::UMax:
      return APInt::getZero(bits);
    case AtomicRMWInst::And:
    case AtomicRMWInst::UMin:
      return APInt::getAllOnes(bits);
    case AtomicRMWInst::Max:
      return APInt::getSignedMinValue(bits);
    case AtomicRMWInst::Min:
      return APInt::getSignedMaxValue(bits);
    default:
      return std::nullopt;
  }
}

}  // namespace

bool can_combine(const AtomicRMWInst& atomic) {
  return identity_of(atomic).has_value();
}

Value* serialize(LaneValues& values, Instruction& instruction, unsigned row, Value* on) {
  IRBuilderBase& builder = values.builder;
  SmallVector<std::optional<LaneArray>, 4> operands;
  for (Value* operand : instruction.operands()) {
    operands.emplace_back();
    if (values.shape(operand).is_lane_uniform()) continue;
    operands.back().emplace(builder, operand->getType(), values.lanes());
    operands.back()->set_all(values.wide(operand, row));
  }
  Type* type = instruction.getType();
  SmallVector<LaneArray, 2> results;
  if (!instruction.use_empty()) {
    for (Type* member : type->isStructTy() ? type->subtypes() : ArrayRef(type)) {
      results.emplace_back(builder, member, values.lanes());
    }
  }

  for_each_lane(builder, on, [&](Value* lane) {
    Instruction* copy = instruction.clone();
    for (const auto& [operand, array] : zip(copy->operands(), operands)) {
      operand.set(array ? array->get(lane) : values.first(operand, row));
    }
    builder.Insert(copy);
    for (unsigned index = 0; index < results.size(); ++index) {
      results[index].set(lane, type->isStructTy() ? builder.CreateExtractValue(copy, index) : copy);
    }
  });

  if (results.empty()) return nullptr;
  if (!type->isStructTy()) return results.front().get_all();
  Value* members = PoisonValue::get(wide_type(type, values.lanes()));
  for (unsigned index = 0; index < results.size(); ++index) {
    members = builder.CreateInsertValue(members, results[index].get_all(), index);
  }
  return members;
}

// Where all lanes update one address, a scan combines their operands into one update, and gives
// each lane the value that it would have seen in its turn.
Value* widen_atomic(LaneValues& values, AtomicRMWInst& atomic, unsigned row, Value* on) {
  const std::optional<APInt> identity = identity_of(atomic);
  if (!identity || !values.shape(atomic.getPointerOperand()).is_lane_uniform()) {
    remark(atomic, "lane by lane, because only relaxed integer updates of one address combine");
    return serialize(values, atomic, row, on);
  }
  IRBuilderBase& builder = values.builder;
  const unsigned lanes = values.lanes();
  const AtomicRMWInst::BinOp operation = atomic.getOperation();
  const auto combine = operation == AtomicRMWInst::Sub ? AtomicRMWInst::Add : operation;
  Value* neutral = ConstantInt::get(wide_type(atomic.getType(), lanes), *identity);
  const auto shift_up = [&](Value* vector, unsigned by) {
    SmallVector<int, 64> picks;
    for (unsigned lane = 0; lane < lanes; ++lane) picks.push_back(lane < by ? lanes : lane - by);
    return builder.CreateShuffleVector(vector, neutral, picks);
  };
  Value* scan = builder.CreateSelect(on, values.wide(atomic.getValOperand(), row), neutral);
  for (unsigned by = 1; by < lanes; by *= 2) {
    scan = buildAtomicRMWValue(combine, builder, scan, shift_up(scan, by));
  }
  Value* old = choose(
      builder, any_lane(builder, on),
      [&] {
        Instruction* update = atomic.clone();
        update->setOperand(0, values.first(atomic.getPointerOperand(), row));
        update->setOperand(1, builder.CreateExtractElement(scan, lanes - 1));
        return builder.Insert(update);
      },
      [&] { return PoisonValue::get(atomic.getType()); });
  return buildAtomicRMWValue(operation, builder, broadcast(builder, old, lanes), shift_up(scan, 1));
}

}  // namespace plait::compiler::cpu
