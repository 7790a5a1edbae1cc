#include "compiler/nvptx/rivals.hpp"

#include "compiler/ir/intrinsics.hpp"
#include "compiler/passes/interleave_items.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::nvptx {
namespace {

constexpr uint32_t warp = 32;

bool tells_items_apart(const llvm::Function& function, unsigned axis) {
  return llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
    const std::optional<AxisQuery> asked = as_query(instruction);
    return asked && asked->axis == axis &&
           (asked->query == Query::GlobalId || asked->query == Query::GroupId);
  });
}

// Work-items that shared a warp still do, since programs for NVIDIA's GPUs count on that.
std::optional<Interleaving> within_group(const Size3& group, uint32_t items) {
  for (uint32_t axis = 3; axis-- != 0;) {
    const uint32_t side = group[axis];
    const uint64_t below = axis == 0 ? 1 : axis == 1 ? group[0] : group[0] * group[1];
    if (side % items == 0 && below * (side / items) % warp == 0) {
      return Interleaving{axis, items, side / items, side, true};
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Interleaving> propose_rivals(llvm::Function& function, const KernelInfo& kernel,
                                         const LaunchFacts& facts) {
  std::vector<Interleaving> rivals;
  if (!facts.small || !facts.local_size || facts.interleaving ||
      std::ranges::count(kernel.parameters, ParameterRole::PrintBuffer, &Parameter::role) != 0) {
    return rivals;
  }
  const Size3& group = *facts.local_size;
  const auto propose = [&](uint32_t axis, uint32_t items, uint32_t run) {
    rivals.push_back({axis, items, run, static_cast<uint32_t>(group[axis])});
  };
  if (cooperates(function)) {
    for (const uint32_t items : {4, 8, 2}) {
      if (const auto way = within_group(group, items)) rivals.push_back(*way);
    }
  } else if (tells_items_apart(function, 1)) {
    propose(1, 4, 1);
    propose(0, 4, 1);
    propose(1, 2, 1);
    propose(1, 8, 1);
  } else {
    propose(0, 4, 1);
    propose(0, 4, warp);
    propose(0, 2, 1);
    propose(0, 8, 1);
  }
  std::erase_if(rivals, [&](const Interleaving& way) { return !can_interleave(function, way); });
  return rivals;
}

}  // namespace plait::compiler::nvptx
