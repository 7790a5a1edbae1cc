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
  Dimensions,  // Has only the x axis.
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

// Gives the declarations of these functions the attributes that the optimizer may rely on.
void annotate_intrinsics(llvm::Module& module);

}  // namespace plait::compiler
