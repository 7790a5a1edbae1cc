// A kernel with sub-group operations runs with one sub-group in each vector.
#include "compiler/cpu/vectorizer/wide_types.hpp"
#include "compiler/cpu/vectorizer/widen.hpp"

namespace plait::compiler::cpu {

using namespace llvm;

void widen_sub_group(LaneValues& values, CallInst& call, SubGroupOperation operation, Value* on) {
  if (operation == SubGroupOperation::Barrier) return;
  IRBuilderBase& builder = values.builder;
  Value* operand = builder.CreateFreeze(values.wide(call.getArgOperand(0), 0));
  if (operation == SubGroupOperation::Ballot) {
    Value* votes = builder.CreateAnd(on, builder.CreateIsNotNull(operand));
    return values.set_first(&call, 0,
                            builder.CreateZExt(lane_bits(builder, votes), call.getType()));
  }
  const auto within_vector = [&](Value* lane) {
    return builder.CreateAnd(builder.CreateFreeze(lane), values.lanes() - 1);
  };
  if (values.shape(&call).is_lane_uniform()) {
    Value* from = within_vector(values.first(call.getArgOperand(1), 0));
    return values.set_first(&call, 0, builder.CreateExtractElement(operand, from));
  }
  // LLVM makes one permutation of this.
  Value* from = within_vector(values.wide(call.getArgOperand(1), 0));
  SmallVector<Value*, 16> picked;
  for (unsigned lane = 0; lane < values.lanes(); ++lane) {
    picked.push_back(
        builder.CreateExtractElement(operand, builder.CreateExtractElement(from, lane)));
  }
  values.set_wide(&call, 0, join_lanes(builder, picked));
}

}  // namespace plait::compiler::cpu
