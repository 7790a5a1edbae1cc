// A wide value holds one value for each lane. A scalar becomes a vector, a vector becomes a longer
// one with each lane's elements together, and an aggregate gets wide members.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace plait::compiler::cpu {

// One for a scalar.
unsigned element_count(const llvm::Type* type);

llvm::Type* wide_type(llvm::Type* type, unsigned lanes);

llvm::Value* broadcast(llvm::IRBuilderBase& builder, llvm::Value* value, unsigned lanes);

// The integers 0, stride, 2 * stride ...
llvm::Constant* lane_steps(llvm::Type* integer, unsigned lanes, int64_t stride);

// The vector of `count` elements whose element i is `source`'s element `pick(i)`, or poison for -1.
llvm::Value* shuffle(llvm::IRBuilderBase& builder, llvm::Value* source, unsigned count,
                     llvm::function_ref<int(unsigned)> pick);

// Repeats each element, as a lane's condition must be for all of that lane's elements.
llvm::Value* replicate(llvm::IRBuilderBase& builder, llvm::Value* source, unsigned times);

// One lane's value, of type `type`.
llvm::Value* extract_lane(llvm::IRBuilderBase& builder, llvm::Value* wide, llvm::Type* type,
                          llvm::Value* lane);

// The wide value of one scalar or vector for each lane.
llvm::Value* join_lanes(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> lanes);

// `condition` has one element for each lane.
llvm::Value* select_lanes(llvm::IRBuilderBase& builder, llvm::Value* condition, llvm::Value* chosen,
                          llvm::Value* otherwise);

constexpr uint64_t prefetch_bytes = 256;  // How far ahead of a stream.

// Into the second level of cache.
void prefetch(llvm::IRBuilderBase& builder, llvm::Value* address);

// A variable of the function that `builder` is in.
llvm::AllocaInst* make_variable(llvm::IRBuilderBase& builder, llvm::Type* type);

}  // namespace plait::compiler::cpu
