// The operations that kernel IR leaves to each target. They are calls to undefined functions, so
// that the built-in library can be written in kernel source.
#pragma once

#include <optional>

#include <llvm/IR/IRBuilder.h>

namespace plait::compiler {

// Kernel IR numbers its address spaces as SPIR does.
namespace address_space {
constexpr unsigned private_memory = 0;
constexpr unsigned global = 1;
constexpr unsigned constant = 2;
constexpr unsigned local = 3;
constexpr unsigned generic = 4;
}  // namespace address_space

// Pure functions `i64 ()`. There is one for each axis: __plait_global_id_x, __plait_local_size_z.
enum class Query {
  GlobalId,  // Includes the global offset.
  LocalId,
  GroupId,
  GlobalSize,
  LocalSize,
  GroupCount,
  GlobalOffset,
  Dimensions,    // Has only the x axis.
  SubGroupSize,  // Likewise. A power of two up to 32, which lowering makes a constant.
  // That of a whole group. Lowering leaves it only where groups may be uneven.
  EnqueuedLocalSize,
  // Has only the x axis: the linear local id. Lowering leaves it only for a CPU's sub-groups.
  LocalIndex,
  // For the CPU, three addresses: local memory lies from x to y, and private memory from y to z.
  Arena,
};

struct AxisQuery {
  Query query;
  unsigned axis;
};

std::optional<AxisQuery> as_query(const llvm::Value& value);
llvm::CallInst* create_query(llvm::IRBuilderBase& builder, Query query, unsigned axis);

// `void __plait_barrier()`: the work-group meets, and its accesses to all memory are ordered.
bool is_barrier(const llvm::Value& value);
llvm::CallInst* create_barrier(llvm::IRBuilderBase& builder);

// `i1 __plait_unanimous(i1)`, for the CPU: whether the argument is true for all the work-items that
// happen to run side by side. It chooses between two pieces of code that give the same results.
bool is_unanimous(const llvm::Value& value);
llvm::CallInst* create_unanimous(llvm::IRBuilderBase& builder, llvm::Value* condition);

// A sub-group is a run of work-items with consecutive linear local ids; a group's last may be
// short. These act among those of a sub-group that reach them together. All else is built on them.
enum class SubGroupOperation {
  Ballot,   // `i32 __plait_sub_group_ballot(i32)`: a bit for each whose argument is not zero.
  Shuffle,  // `i32 __plait_sub_group_shuffle(i32 value, i32 from)`: any bits if `from` is absent.
  Barrier,  // `void __plait_sub_group_barrier()`: they meet, and their accesses are ordered.
};

std::optional<SubGroupOperation> as_sub_group_operation(const llvm::Value& value);
bool uses_sub_groups(const llvm::Function& function);

// Whether the work-items of a group work together: by barriers, sub-groups or local memory.
bool cooperates(const llvm::Function& function);

// Gives the declarations of these functions the attributes that the optimizer may rely on.
void annotate_intrinsics(llvm::Module& module);

}  // namespace plait::compiler
