// Reduces a kernel to the operations that the later steps know.
#pragma once

#include <llvm/IR/Function.h>

namespace plait::compiler::cpu {

// Gives each work-item its own copy of a struct passed by value. The optimizer removes the copy
// where the kernel only reads it.
void copy_struct_arguments(llvm::Function& kernel);

// Nothing else sees a private variable, and rounding is settled, so `volatile` could only hide its
// value from the analyses. Programs use it to steer a GPU's register allocator.
void ignore_volatile_variables(llvm::Function& kernel);

// Leaves no memcpy, memmove or memset, no `unreachable`, and no promise (metadata, assumption or
// alignment) that holds for one work-item but not for several, or not for a caller's own memory.
// A kernel with sub-group operations, which has to be vectorized, can always reach its return.
void legalize(llvm::Function& kernel);

// Loads and stores structs and arrays member by member.
void split_aggregate_accesses(llvm::Function& function);

// One thread runs a whole group, so atomics on local memory need not be atomic for the processor.
void lower_local_atomics(llvm::Function& function);

// With AVX-512, LLVM 22 turns a masked store of one lane of a truncated vector into a store of the
// element before truncation, which overwrites its neighbours. This leaves no such store.
void unmask_lone_stores(llvm::Function& function);

// LLVM's instruction selection takes quadratic time in the loads that follow one another in a
// block, which is minutes for a few thousand. This puts a fence, which costs no instruction,
// between runs.
void break_runs_of_loads(llvm::Function& function);

}  // namespace plait::compiler::cpu
