// Emits the vector form of single instructions.
#pragma once

#include "compiler/cpu/vectorizer/lane_values.hpp"
#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::cpu {

// Any instruction but a phi or a terminator. Unless it is safe to speculate, `mask` must have a
// lane on.
void widen(LaneValues& values, llvm::Instruction& instruction, const Mask& mask);

void widen_sub_group(LaneValues& values, llvm::CallInst& call, SubGroupOperation operation,
                     llvm::Value* on);

// The functions below emit one row, whose mask is `on`, and return the wide result, if any.

// Loads and stores that are neither atomic nor volatile. A lane-uniform load gives a scalar.
// `may_be_idle` says that all of this row's lanes may be off.
llvm::Value* widen_load(LaneValues& values, llvm::LoadInst& load, unsigned row, llvm::Value* on,
                        bool may_be_idle);
void widen_store(LaneValues& values, llvm::StoreInst& store, unsigned row, llvm::Value* on,
                 bool may_be_idle);

// Null unless the access can go through a tile at this width.
const Walk* as_walk(const LaneValues& values, const llvm::Instruction& access);
llvm::Value* widen_walk(LaneValues& values, llvm::Instruction& access, const Walk& walk,
                        unsigned row, llvm::Value* on);

llvm::Value* widen_atomic(LaneValues& values, llvm::AtomicRMWInst& atomic, unsigned row,
                          llvm::Value* on);

// Null if the instruction has no vector form.
llvm::Value* widen_arithmetic(LaneValues& values, llvm::Instruction& instruction, unsigned row,
                              llvm::Value* on);

// Runs any instruction in a loop, once for each lane that is on.
llvm::Value* serialize(LaneValues& values, llvm::Instruction& instruction, unsigned row,
                       llvm::Value* on);

}  // namespace plait::compiler::cpu
