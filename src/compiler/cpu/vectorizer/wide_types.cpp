#include "compiler/cpu/vectorizer/wide_types.hpp"

#include <llvm/Analysis/VectorUtils.h>

namespace plait::compiler::cpu {

using namespace llvm;

namespace {

Value* map_members(IRBuilderBase& builder, Type* type, function_ref<Value*(unsigned)> member) {
  Value* result = PoisonValue::get(type);
  const unsigned count =
      type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
  for (unsigned index = 0; index < count; ++index) {
    result = builder.CreateInsertValue(result, member(index), index);
  }
  return result;
}

}  // namespace

unsigned element_count(const Type* type) {
  const auto* vector = dyn_cast<FixedVectorType>(type);
  return vector != nullptr ? vector->getNumElements() : 1;
}

Type* wide_type(Type* type, unsigned lanes) {
  if (type->isArrayTy()) {
    return ArrayType::get(wide_type(type->getArrayElementType(), lanes),
                          type->getArrayNumElements());
  }
  if (type->isStructTy()) {
    const auto widen = [&](Type* member) { return wide_type(member, lanes); };
    return StructType::get(type->getContext(), to_vector(map_range(type->subtypes(), widen)));
  }
  return FixedVectorType::get(type->getScalarType(), element_count(type) * lanes);
}

Value* broadcast(IRBuilderBase& builder, Value* value, unsigned lanes) {
  Type* type = value->getType();
  if (type->isAggregateType()) {
    return map_members(builder, wide_type(type, lanes), [&](unsigned index) {
      return broadcast(builder, builder.CreateExtractValue(value, index), lanes);
    });
  }
  if (!type->isVectorTy()) return builder.CreateVectorSplat(lanes, value);
  const unsigned count = element_count(type);
  if (Value* scalar = getSplatValue(value)) return builder.CreateVectorSplat(count * lanes, scalar);
  return shuffle(builder, value, count * lanes, [&](unsigned index) { return index % count; });
}

Constant* lane_steps(Type* integer, unsigned lanes, int64_t stride) {
  SmallVector<Constant*, 64> steps;
  for (uint64_t lane = 0; lane < lanes; ++lane) {
    const APInt step(64, lane * static_cast<uint64_t>(stride));
    steps.push_back(ConstantInt::get(integer, step.trunc(integer->getIntegerBitWidth())));
  }
  return ConstantVector::get(steps);
}

Value* shuffle(IRBuilderBase& builder, Value* source, unsigned count,
               function_ref<int(unsigned)> pick) {
  SmallVector<int, 64> picks;
  for (unsigned index = 0; index < count; ++index) picks.push_back(pick(index));
  const bool changes_nothing = count == element_count(source->getType()) &&
                               ShuffleVectorInst::isIdentityMask(picks, static_cast<int>(count));
  return changes_nothing ? source : builder.CreateShuffleVector(source, picks);
}

Value* replicate(IRBuilderBase& builder, Value* source, unsigned times) {
  return shuffle(builder, source, element_count(source->getType()) * times,
                 [&](unsigned index) { return index / times; });
}

Value* extract_lane(IRBuilderBase& builder, Value* wide, Type* type, Value* lane) {
  if (!type->isVectorTy()) return builder.CreateExtractElement(wide, lane);
  const unsigned count = element_count(type);
  Value* start = builder.CreateMul(lane, builder.getInt32(count));
  Value* result = PoisonValue::get(type);
  for (unsigned index = 0; index < count; ++index) {
    Value* element =
        builder.CreateExtractElement(wide, builder.CreateAdd(start, builder.getInt32(index)));
    result = builder.CreateInsertElement(result, element, index);
  }
  return result;
}

Value* join_lanes(IRBuilderBase& builder, ArrayRef<Value*> lanes) {
  Type* type = lanes.front()->getType();
  if (type->isVectorTy()) return lanes.size() == 1 ? lanes[0] : concatenateVectors(builder, lanes);
  Value* result = PoisonValue::get(wide_type(type, lanes.size()));
  for (const auto& [index, value] : enumerate(lanes)) {
    result = builder.CreateInsertElement(result, value, index);
  }
  return result;
}

Value* select_lanes(IRBuilderBase& builder, Value* condition, Value* chosen, Value* otherwise) {
  if (chosen->getType()->isAggregateType()) {
    return map_members(builder, chosen->getType(), [&](unsigned index) {
      return select_lanes(builder, condition, builder.CreateExtractValue(chosen, index),
                          builder.CreateExtractValue(otherwise, index));
    });
  }
  const unsigned each = element_count(chosen->getType()) / element_count(condition->getType());
  return builder.CreateSelect(replicate(builder, condition, each), chosen, otherwise);
}

void prefetch(IRBuilderBase& builder, Value* address) {
  builder.CreateIntrinsic(builder.getVoidTy(), Intrinsic::prefetch,
                          {address, builder.getInt32(0), builder.getInt32(2), builder.getInt32(1)});
}

AllocaInst* make_variable(IRBuilderBase& builder, Type* type) {
  BasicBlock& entry = builder.GetInsertBlock()->getParent()->getEntryBlock();
  AllocaInst* variable = IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  variable->setAlignment(std::min(variable->getAlign(), Align(64)));
  return variable;
}

}  // namespace plait::compiler::cpu
