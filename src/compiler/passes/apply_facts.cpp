#include "compiler/passes/apply_facts.hpp"

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler {
namespace {

// Above any device's limit.
constexpr uint64_t largest_local_size = uint64_t{1} << 16;

struct Bounds {
  uint64_t least;
  uint64_t most;
};

Bounds bounds_of(AxisQuery query, const LaunchFacts& facts) {
  const uint64_t most = facts.small ? LaunchFacts::small_limit - 1 : UINT64_MAX;
  const Bounds local =
      facts.local_size ? Bounds{(*facts.local_size)[query.axis], (*facts.local_size)[query.axis]}
                       : Bounds{1, largest_local_size};
  const Bounds global =
      facts.global_size ? Bounds{(*facts.global_size)[query.axis], (*facts.global_size)[query.axis]}
                        : Bounds{1, most};
  switch (query.query) {
    case Query::GlobalId:
      return {0, (facts.zero_global_offset ? global.most : most) - 1};
    case Query::LocalId:
      return {0, local.most - 1};
    case Query::GroupId:
      return {0, (global.most - 1) / local.least};
    case Query::GlobalSize:
      return global;
    case Query::LocalSize:
    case Query::EnqueuedLocalSize:
      return local;
    case Query::GroupCount:
      return {divide_up(global.least, local.most), global.most / local.least};
    case Query::GlobalOffset:
      return {0, facts.zero_global_offset ? 0 : most - 1};
    case Query::Dimensions:
      return {1, 3};
    case Query::SubGroupSize:
      return {sub_group_sizes.front(), sub_group_sizes.back()};
    case Query::LocalIndex:
      return {0, (facts.local_size ? volume(*facts.local_size) : largest_local_size) - 1};
    case Query::Arena:
      return {1, INT64_MAX};
  }
  llvm_unreachable("All queries are handled.");
}

}  // namespace

void apply_facts(llvm::Function& function, const KernelInfo& kernel, const LaunchFacts& facts) {
  for (const LaunchFacts::Constant& constant : facts.constants) {
    llvm::Argument* argument = function.getArg(constant.parameter);
    const unsigned width = argument->getType()->getIntegerBitWidth();
    argument->replaceAllUsesWith(
        llvm::ConstantInt::get(argument->getType(), llvm::APInt(64, constant.bits).trunc(width)));
  }

  LaunchFacts known = facts;
  known.local_size = facts.group_size(kernel);
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(function)) {
    const std::optional<AxisQuery> query = as_query(*call);
    if (!query) continue;
    if (query->query == Query::EnqueuedLocalSize && !facts.uneven_groups) {
      llvm::IRBuilder<> builder(call);
      llvm::CallInst* same = create_query(builder, Query::LocalSize, query->axis);
      replace_and_erase(*std::exchange(call, same), same);
    }
    const auto [least, most] = bounds_of(*query, known);
    if (least == most) {
      replace_and_erase(*call, llvm::ConstantInt::get(call->getType(), least));
    } else {
      call->addRangeRetAttr({llvm::APInt(64, least), llvm::APInt(64, most + 1)});
    }
  }
}

}  // namespace plait::compiler
