#include "compiler/cpu/vectorizer/window.hpp"

#include "compiler/cpu/vectorizer/branching.hpp"
#include "compiler/cpu/vectorizer/wide_types.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

constexpr unsigned word_bytes = 4;

// Whether the value comes from the lane's position by steps that tend to keep neighbours close.
bool follows_position(const LaneValues& values, const Value* value, unsigned& budget) {
  const Shape shape = values.shape(value);
  if (shape.linearity != Linearity::None)
    return shape.stride >= 0 && shape.stride <= 2 * word_bytes;
  const auto& instruction = *cast<Instruction>(value);
  if (budget == 0 || isa<LoadInst, PHINode>(instruction) || runs_per_item(instruction) ||
      is_contained({Instruction::Mul, Instruction::Shl}, instruction.getOpcode())) {
    return false;
  }
  --budget;
  return all_of(instruction.operand_values(),
                [&](const Value* operand) { return follows_position(values, operand, budget); });
}

}  // namespace

bool may_fit_window(const LaneValues& values, const LoadInst& load) {
  unsigned budget = 24;
  return values.unit.permutes_words && values.lanes() == values.unit.float_lanes() &&
         !load.getType()->isVectorTy() && load.getType()->getScalarSizeInBits() == 8 * word_bytes &&
         follows_position(values, load.getPointerOperand(), budget);
}

Value* load_from_window(LaneValues& values, LoadInst& load, Addresses& addresses,
                        function_ref<Value*()> otherwise) {
  IRBuilderBase& builder = values.builder;
  const unsigned lanes = values.lanes();
  Value* offsets = builder.CreateFreeze(addresses.offset_from_root(true));
  Value* first = builder.CreateExtractElement(offsets, uint64_t{0});
  // Rotating makes an offset within a word, or one before the first, too large.
  Value* distances = builder.CreateSub(offsets, broadcast(builder, first, lanes));
  Value* places = builder.CreateIntrinsic(
      distances->getType(), Intrinsic::fshr,
      {distances, distances, ConstantInt::get(distances->getType(), Log2_32(word_bytes))});
  // Only memory between the first lane's and the last's is sure to exist.
  Value* last = broadcast(builder, builder.CreateExtractElement(places, lanes - 1), lanes);
  Value* limit = builder.CreateBinaryIntrinsic(Intrinsic::umin, last,
                                               ConstantInt::get(last->getType(), 2 * lanes - 1));
  const auto permute = [&] {
    prefetch(builder,
             builder.CreatePtrAdd(addresses.at_offset(first), builder.getInt64(prefetch_bytes)));
    std::array<Value*, 2> halves{};
    for (unsigned half = 0; half < 2; ++half) {
      Value* own = builder.CreateAdd(lane_steps(builder.getInt32Ty(), lanes, 1),
                                     ConstantInt::get(last->getType(), uint64_t{half} * lanes));
      Value* start = builder.CreateConstGEP1_32(builder.getInt32Ty(), addresses.at_offset(first),
                                                half * lanes);
      halves[half] = builder.CreateMaskedLoad(places->getType(), start, Align(1),
                                              builder.CreateICmpSLE(own, last),
                                              Constant::getNullValue(places->getType()));
    }
    return builder.CreateBitCast(permute_words(builder, halves[0], halves[1], places),
                                 wide_type(load.getType(), lanes));
  };
  return choose(builder,
                builder.CreateIsNull(lane_bits(builder, builder.CreateICmpUGT(places, limit))),
                permute, otherwise);
}

}  // namespace plait::compiler::cpu
