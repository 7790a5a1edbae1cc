#include "compiler/cpu/planning.hpp"

#include <llvm/IR/InstIterator.h>

#include "base/error.hpp"
#include "compiler/cpu/vectorizer/addresses.hpp"
#include "compiler/cpu/vectorizer/wide_types.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/ir/remarks.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

Divergence analyze(const ControlFlow& flow, AxisOrder axes, Width width) {
  return {flow, width, vector_argument_shapes(flow.function(), axes, width)};
}

double weighted_sum(const ControlFlow& flow, function_ref<double(const Instruction&)> weight) {
  double sum = 0;
  for (const Instruction& instruction : instructions(flow.function())) {
    sum += flow.frequency(instruction.getParent()) * weight(instruction);
  }
  return sum;
}

uint64_t value_bytes(const Instruction& instruction) {
  Type* type = isa<StoreInst>(instruction) ? getLoadStoreType(&instruction) : instruction.getType();
  return type->isSized() ? instruction.getDataLayout().getTypeStoreSize(type).getFixedValue() : 0;
}

// Roughly in vector instructions, for one row.
double vector_cost(const Instruction& instruction, const Divergence& shapes,
                   const VectorSettings& settings) {
  const double lanes = shapes.width().lanes;
  const double registers =
      std::max(1.0, lanes * value_bytes(instruction) / settings.unit.register_bytes);
  if (const auto* atomic = dyn_cast<AtomicRMWInst>(&instruction)) {
    if (shapes.shape(atomic->getPointerOperand()).is_lane_uniform()) return 8;
  }
  if (runs_per_item(instruction)) return 2 * lanes;
  if (settings.walks.by_access.contains(&instruction)) {
    // Rows of different lengths tend to be short, and leave most of each tile empty.
    const bool is_ragged = shapes.loop_diverges(shapes.flow().loop_of(instruction.getParent()));
    return is_ragged ? 1.5 * lanes : 6 * registers;
  }
  if (const Value* pointer = getLoadStorePointerOperand(&instruction)) {
    const AccessPlan plan = plan_access(instruction, shapes.shape(pointer), settings.small);
    if (plan.pattern == AccessPattern::Scattered) {
      // No instruction gathers bytes, and each that is put into a vector waits for the last.
      const bool is_awkward = isa<StoreInst>(instruction) || value_bytes(instruction) < 4;
      return (is_awkward ? 2.5 : 1.5) * lanes;
    }
    const double spread = std::abs(plan.stride) / static_cast<double>(value_bytes(instruction));
    return registers * (spread > 1 ? 2 * spread : 1) + (plan.needs_check ? 3 : 0);
  }
  if (isa<ExtractElementInst, InsertElementInst>(instruction) &&
      !shapes.shape(&instruction).is_linear()) {
    // One member of a long record has a few lanes in each of the record's registers.
    const unsigned members = element_count(instruction.getOperand(0)->getType());
    if (!has_single_bit(members) && members > 4)
      return members * (settings.unit.has_mask_registers ? 1 : 1.5);
  }
  if (isa<PHINode, GetElementPtrInst>(instruction) || instruction.isTerminator()) return 0;
  return shapes.shape(&instruction).is_linear() ? 0.25 : registers;
}

double vector_cost(const Divergence& shapes, const VectorSettings& settings) {
  // Some lanes of a loop that diverges are idle.
  constexpr double idle_lanes = 2;
  return weighted_sum(shapes.flow(), [&](const Instruction& instruction) {
    const bool diverges = shapes.loop_diverges(shapes.flow().loop_of(instruction.getParent()));
    return vector_cost(instruction, shapes, settings) * (diverges ? idle_lanes : 1);
  });
}

// In the same unit, for one work-item. Processors run integer instructions at twice the rate.
double scalar_cost(const Divergence& shapes, bool small) {
  return weighted_sum(shapes.flow(), [&](const Instruction& instruction) {
    if (isa<PHINode, GetElementPtrInst, ZExtInst, TruncInst, FreezeInst>(instruction)) return 0.0;
    // The exit of a loop whose length differs from one work-item to the next is mispredicted.
    if (instruction.isTerminator() && shapes.branch_diverges(instruction.getParent())) return 1.5;
    // Where neighbours share cache lines, a loop that runs by itself uses little of each.
    const Value* pointer = getLoadStorePointerOperand(&instruction);
    if (pointer != nullptr && shapes.flow().loop_of(instruction.getParent()) != nullptr &&
        plan_access(instruction, shapes.shape(pointer), small).pattern == AccessPattern::Strided) {
      return 4.0;
    }
    return runs_per_item(instruction) || instruction.getType()->isFPOrFPVectorTy() ? 1 : 0.5;
  });
}

// Whether much of the source's arithmetic is on whole registers already.
bool fills_registers(const ControlFlow& flow, const VectorUnit& unit) {
  return weighted_sum(flow, [&](const Instruction& instruction) {
           if (!isa<BinaryOperator, IntrinsicInst>(instruction)) return 0;
           return value_bytes(instruction) >= unit.register_bytes ? 2 : -1;
         }) > 0;
}

// The longest chain of vector instructions that depend on each other, loops aside.
size_t longest_chain(const Divergence& shapes) {
  DenseMap<const Value*, size_t> lengths;
  size_t longest = 0;
  for (const BasicBlock* block : shapes.flow().blocks()) {
    for (const Instruction& instruction : *block) {
      if (shapes.shape(&instruction).is_linear()) continue;
      size_t before = 0;
      for (const Value* operand : instruction.operands())
        before = std::max(before, lengths.lookup(operand));
      longest = std::max(longest, lengths[&instruction] = before + 1);
    }
  }
  return longest;
}

// What decides how many vectors a region should run at once.
struct LoopProfile {
  bool has_loop = false;
  bool diverges = false;
  bool scatters = false;
  bool walks = false;
  bool rows_share_loads = false;
  bool awaits_counter = false;  // One atomic serves all lanes, and cores take turns at it.
  uint64_t carried_bytes = 0;   // For each work-item.
  unsigned components = 1;      // Of the longest vector type.
  size_t size = 0;
  bool is_mostly_overhead = false;  // Of its tests and its tile's loop.
  bool has_long_chain = false;  // Too long for the processor to overlap it with the next vector's.
};

LoopProfile profile(const Divergence& shapes, const VectorSettings& settings) {
  LoopProfile found;
  for (const Instruction& instruction : instructions(shapes.flow().function())) {
    const Shape shape = shapes.shape(&instruction);
    if (!shape.is_linear() && isa<BinaryOperator, CallInst>(instruction)) {
      found.components = std::max(found.components, element_count(instruction.getType()));
    }
    const Loop* loop = shapes.flow().loop_of(instruction.getParent());
    found.size += shape.is_linear() ? 0 : 1;
    found.has_loop |= loop != nullptr;
    found.diverges |= shapes.loop_diverges(loop);
    found.scatters |= runs_per_item(instruction);
    if (const auto* atomic = dyn_cast<AtomicRMWInst>(&instruction)) {
      found.awaits_counter |= can_combine(*atomic) && !atomic->use_empty() &&
                              atomic->getPointerAddressSpace() == address_space::global &&
                              shapes.shape(atomic->getPointerOperand()).is_uniform();
    }
    const Value* pointer = getLoadStorePointerOperand(&instruction);
    if (pointer == nullptr) continue;
    const AccessPlan plan = plan_access(instruction, shapes.shape(pointer), settings.small);
    const bool walks = settings.walks.by_access.contains(&instruction);
    found.walks |= walks;
    found.scatters |=
        !walks && plan.pattern == AccessPattern::Scattered && (loop != nullptr || !found.has_loop);
    found.rows_share_loads |= isa<LoadInst>(instruction) && !shape.by_row && !shape.is_uniform();
  }
  for (const Loop* loop : shapes.flow().loops().getLoopsInPreorder()) {
    uint64_t carried = 0;
    for (const PHINode& phi : loop->getHeader()->phis()) {
      if (!shapes.shape(&phi).is_linear()) carried += value_bytes(phi);
    }
    found.carried_bytes = std::max(found.carried_bytes, carried);
  }
  constexpr size_t short_region = 24;
  found.is_mostly_overhead = settings.unit.float_lanes() < 16 && found.size < short_region &&
                             !found.has_loop && shapes.flow().blocks().size() > 2;
  found.has_long_chain = longest_chain(shapes) > std::max<size_t>(32, found.size / 8);
  return found;
}

// Independent vectors hide the latency of a loop's chain of operations, until registers run out.
unsigned vectors_at_once(const LoopProfile& loops, const VectorUnit& unit, unsigned lanes) {
  if (loops.awaits_counter && !loops.has_loop && loops.size < 100) return Target::max_lanes / lanes;
  if (loops.scatters) return 1;
  if (!loops.has_loop && !loops.rows_share_loads)
    return (loops.has_long_chain && loops.size < 2000) || loops.is_mostly_overhead ? 2 : 1;
  const uint64_t carried =
      divideCeil(std::max<uint64_t>(loops.carried_bytes, 1) * lanes, unit.register_bytes);
  const uint64_t by_registers = bit_floor(std::max<uint64_t>(unit.registers / 2 / carried, 1));
  const uint64_t by_size = bit_floor(std::max<uint64_t>(600 / std::max<size_t>(loops.size, 1), 1));
  const uint64_t most = loops.diverges ? 2 : loops.rows_share_loads && loops.has_loop ? 8 : 4;
  return std::min({by_registers, by_size, most});
}

bool uses_position(const Function& function, unsigned axis) {
  return !item_argument(function, ItemArgument::Position, axis)->use_empty();
}

Width choose_whole(const ControlFlow& region, const PlanningFacts& facts, unsigned& base_lanes) {
  const VectorSettings& settings = facts.settings;
  const Divergence shapes = analyze(region, settings.axes, {base_lanes, 2});
  if (vector_cost(shapes, settings) > scalar_cost(shapes, settings.small) * base_lanes) return {};

  LoopProfile loops = profile(shapes, settings);
  loops.is_mostly_overhead &= facts.tiles == TileKind::Free;
  const uint64_t register_file = settings.unit.registers * settings.unit.register_bytes;
  // A whole `float4` fills four lanes' worth of a register.
  for (unsigned share = loops.components; share > 1 && base_lanes > 2; share /= 2) {
    if (share <= 2 && loops.carried_bytes * base_lanes <= register_file / 2) break;
    base_lanes /= 2;
  }
  unsigned vectors = vectors_at_once(loops, settings.unit, base_lanes);
  // Until the local size is known, only groups of one dimension can be expected to be long.
  const bool uses_rows = uses_position(region.function(), settings.axes.rows);
  if (facts.tiles != TileKind::Free && !facts.tile_size && uses_rows) return {base_lanes};

  const Size3 room =
      facts.tile_size.value_or(Size3{Target::max_lanes, Target::max_lanes, Target::max_lanes});
  const auto fits = [&](unsigned axis, unsigned count) { return room[axis] % count == 0; };
  Width width{base_lanes};
  const auto add_rows = [&] {
    constexpr unsigned most_rows = 4;
    for (; vectors > 1 && width.rows < most_rows && fits(settings.axes.rows, width.rows * 2);
         vectors /= 2) {
      width.rows *= 2;
    }
  };
  const bool has_rows = facts.tile_size || uses_rows;
  if (loops.rows_share_loads && has_rows && !loops.diverges) add_rows();
  if (loops.walks && !loops.has_long_chain) return width;
  if (!loops.has_loop && !loops.has_long_chain && !loops.awaits_counter &&
      !loops.is_mostly_overhead)
    return width;
  for (;
       vectors > 1 && width.lanes < Target::max_lanes && fits(settings.axes.lanes, width.lanes * 2);
       vectors /= 2) {
    width.lanes *= 2;
  }
  if (facts.tile_size) add_rows();
  return width;
}

RegionWidths stay_scalar(const ControlFlow& region, std::string_view reason) {
  remark(region.function(), fmt::format("scalar code up to the next barrier, because {}", reason));
  return {};
}

}  // namespace

AxisOrder choose_axes(const ControlFlow& item, const PlanningFacts& facts) {
  const unsigned lanes = facts.settings.unit.float_lanes();
  AxisOrder best;
  if (facts.tiles == TileKind::FlatGroup) return best;
  double best_cost = std::numeric_limits<double>::infinity();
  for (const AxisOrder axes : {AxisOrder{0, 1, 2}, AxisOrder{1, 0, 2}, AxisOrder{2, 1, 0}}) {
    if (axes.lanes != 0 && !uses_position(item.function(), axes.lanes)) continue;
    const Divergence shapes = analyze(item, axes, {lanes});
    double cost = 1 + weighted_sum(item, [&](const Instruction& instruction) {
                    return instruction.mayReadOrWriteMemory()
                               ? vector_cost(instruction, shapes, facts.settings)
                               : 0;
                  });
    if (facts.tile_size) cost /= std::min<uint64_t>((*facts.tile_size)[axes.lanes], lanes);
    // The first axis is the likeliest to be long.
    if (axes.lanes != 0) cost *= 1.5;
    if (cost < best_cost) std::tie(best, best_cost) = std::pair(axes, cost);
  }
  return best;
}

bool crosses_rows(const ControlFlow& item, const PlanningFacts& facts) {
  const AxisOrder axes = facts.settings.axes;
  if (!uses_position(item.function(), axes.rows)) return false;
  const Width width{facts.settings.unit.float_lanes()};
  const Divergence along = analyze(item, axes, width);
  const Divergence across = analyze(item, {axes.rows, axes.lanes, axes.planes}, width);
  return any_of(instructions(item.function()), [&](const Instruction& access) {
    const Value* pointer = getLoadStorePointerOperand(&access);
    const auto pattern = [&](const Divergence& shapes) {
      return plan_access(access, shapes.shape(pointer), facts.settings.small).pattern;
    };
    return pointer != nullptr && pattern(along) == AccessPattern::Scattered &&
           pattern(across) != AccessPattern::Scattered;
  });
}

bool should_split_vectors(const ControlFlow& item, const PlanningFacts& facts) {
  if (fills_registers(item, facts.settings.unit)) return false;
  const Divergence shapes = analyze(item, facts.settings.axes, {facts.settings.unit.float_lanes()});
  return weighted_sum(item, [&](const Instruction& instruction) -> double {
           if (shapes.shape(&instruction).is_lane_uniform()) return 0;
           if (isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst>(instruction)) {
             return element_count(instruction.getOperand(0)->getType()) / 2.0;
           }
           if (!isa<LoadInst, StoreInst>(instruction)) return 0;
           return 1.0 - element_count(getLoadStoreType(&instruction));
         }) > 0;
}

RegionWidths choose_widths(const ControlFlow& region, const PlanningFacts& facts) {
  const bool has_sub_groups = uses_sub_groups(region.function());
  if (has_sub_groups && !can_vectorize(region)) {
    fail(ErrorKind::Unsupported, "A kernel with sub-group operations has a loop that never ends.");
  }
  if (!has_sub_groups) {
    if (facts.target.lanes == 1) return stay_scalar(region, "one lane was asked for");
    if (!can_vectorize(region)) {
      return stay_scalar(region, "a loop never ends, or a call passes a struct");
    }
    if (may_wait_for_others(region)) {
      return stay_scalar(region, "a loop may wait for another work-item");
    }
  }
  if (!has_sub_groups && facts.target.lanes == 0) {
    if (facts.has_few_items) return stay_scalar(region, "there are too few work-items for lanes");
    if (facts.settings.walks.suit_loop_vectorizer) {
      return stay_scalar(region, "vectors run along each work-item's own loops instead");
    }
  }
  const AxisOrder axes = facts.settings.axes;
  unsigned base_lanes = facts.target.lanes;
  Width whole{base_lanes, std::max(facts.target.rows, 1U)};
  if (has_sub_groups) {
    whole = {base_lanes = facts.sub_group_size};
  } else if (base_lanes == 0) {
    base_lanes = facts.settings.unit.float_lanes();
    if (facts.tile_size)
      base_lanes = std::min<uint64_t>(base_lanes, bit_ceil((*facts.tile_size)[axes.lanes]));
    if (base_lanes > 1) whole = choose_whole(region, facts, base_lanes);
    if (base_lanes <= 1) return stay_scalar(region, "a group is one work-item wide");
    if (whole.lanes <= 1) return stay_scalar(region, "gathers and idle lanes would cost more");
  }
  if (facts.tile_size && (*facts.tile_size)[axes.lanes] % whole.lanes == 0 &&
      (*facts.tile_size)[axes.rows] % whole.rows == 0) {
    return {whole};
  }
  constexpr unsigned too_large_to_repeat = 3000;
  const bool is_large = facts.settings.unit.has_mask_registers &&
                        region.function().getInstructionCount() > too_large_to_repeat;
  const bool never_fits = facts.tile_size && (*facts.tile_size)[axes.lanes] < whole.lanes;
  if (is_large || never_fits) return {{base_lanes}, base_lanes, false};
  return {whole, base_lanes};
}

}  // namespace plait::compiler::cpu
