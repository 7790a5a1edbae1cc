#include "compiler/cpu/adjacent_accesses.hpp"

#include <list>
#include <map>

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/cpu/analysis/overlap.hpp"
#include "compiler/cpu/vectorizer/addresses.hpp"
#include "compiler/ir/loop_analyses.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

constexpr int64_t joined_bytes = 16;
constexpr int64_t most_joined = 4;

constexpr int64_t longest_record = 8;

int64_t count_to_join(const Instruction& access) {
  return std::min(joined_bytes / bytes_of(access), most_joined);
}

bool is_unchanging(const Instruction* load) {
  return load->hasMetadata(LLVMContext::MD_invariant_load);
}

bool is_plain(const Instruction& instruction) {
  return isa<LoadInst, StoreInst>(instruction) && !runs_per_item(instruction);
}

class Lanes {
 public:
  Lanes(Function& region, const VectorSettings& settings)
      : analyses(region),
        flow_(region),
        width_{settings.unit.float_lanes()},
        shapes_(flow_, width_, vector_argument_shapes(region, settings.axes, width_)),
        small_(settings.small) {}

  LoopAnalyses analyses;

  // Whether each lane would access a number by itself, or store it between gaps.
  bool is_sparse(Instruction& access) {
    if (!is_plain(access)) return false;
    const Type* type = getLoadStoreType(&access);
    const bool is_number = type->isFloatingPointTy() || type->isIntegerTy();
    if (!is_number || !is_contained({8U, 16U, 32U, 64U}, type->getScalarSizeInBits())) return false;
    if (is_scattered(access)) return !may_be_walk(access, analyses, small_);
    return isa<StoreInst>(access) && record_length(access) > 1;
  }
  bool is_scattered(const Instruction& access) const {
    return plan_access(access, shape(access), small_).pattern == AccessPattern::Scattered;
  }
  // How many such numbers lie from one lane's address to the next's. Zero if that varies.
  int64_t record_length(const Instruction& access) const {
    const int64_t stride = shape(access).stride;
    return stride % bytes_of(access) == 0 ? stride / bytes_of(access) : 0;
  }
  bool leave_together(const BasicBlock* header) const {
    return !shapes_.loop_diverges(flow_.loop_of(header));
  }

 private:
  Shape shape(const Instruction& access) const {
    return shapes_.shape(getLoadStorePointerOperand(&access));
  }

  ControlFlow flow_;
  Width width_;
  Divergence shapes_;
  bool small_;
};

// The scattered loads that move on by one element in each turn, if several turns could share them.
SmallVector<LoadInst*> find_short_walks(const Loop& loop, Lanes& lanes) {
  ScalarEvolution& evolution = lanes.analyses.evolution;
  constexpr size_t longest_body = 64;
  BasicBlock& body = *loop.getHeader();
  if (loop.getNumBlocks() != 1 || body.size() > longest_body || !lanes.leave_together(&body))
    return {};
  const bool writes = any_of(body, [](const Instruction& it) { return it.mayWriteToMemory(); });
  SmallVector<LoadInst*> walks;
  for (Instruction& instruction : body) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load == nullptr || !lanes.is_sparse(*load) || (writes && !is_unchanging(load))) continue;
    const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(load->getPointerOperand()));
    if (walk == nullptr || walk->getLoop() != &loop) continue;
    const auto* step = dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution));
    if (step != nullptr && step->getAPInt().abs() == bytes_of(*load)) walks.push_back(load);
  }
  return walks;
}

using Run = SmallVector<Instruction*, longest_record>;

// Loads move up to the earliest of them, and stores down to the latest.
void join(const Run& run) {
  const auto precedes = [](auto* a, auto* b) { return a->comesBefore(b); };
  const bool loads = isa<LoadInst>(run.front());
  const auto* anchor = loads ? min_element(run, precedes) : max_element(run, precedes);
  IRBuilder<> builder(*anchor);
  Value* start =
      builder.CreatePtrAdd(getLoadStorePointerOperand(*anchor),
                           builder.getInt64((run.begin() - anchor) * bytes_of(**anchor)));
  Type* element = getLoadStoreType(run.front());
  Type* type = FixedVectorType::get(element, run.size());
  const Align alignment = getLoadStoreAlignment(run.front());
  Value* all = PoisonValue::get(type);
  if (loads) {
    all = builder.CreateAlignedLoad(type, start, alignment);
    for (const auto [index, load] : enumerate(run)) {
      load->replaceAllUsesWith(
          builder.CreateBitCast(builder.CreateExtractElement(all, index), load->getType()));
    }
  } else {
    for (const auto [index, store] : enumerate(run)) {
      all = builder.CreateInsertElement(all, builder.CreateBitCast(store->getOperand(0), element),
                                        index);
    }
    builder.CreateAlignedStore(all, start, alignment);
  }
  for (Instruction* access : run) access->eraseFromParent();
}

// Loads, or stores, of one size in one block, which nothing between them keeps from being joined.
class Neighbours {
 public:
  explicit Neighbours(Instruction& first) : first_(&first), by_lead_{{0, &first}} {}

  bool take(Instruction& access, const Offsets& offsets) {
    if (access.getOpcode() != first_->getOpcode() || bytes_of(access) != bytes_of(*first_) ||
        is_unchanging(&access) != is_unchanging(first_)) {
      return false;
    }
    const std::optional<int64_t> lead = offsets.lead(access, *first_);
    if (!lead || *lead % bytes_of(access) != 0) return false;
    const auto covers = [&](const auto& range) {
      return overlaps(*lead, range.first, range.second);
    };
    return none_of(overwritten_, covers) && by_lead_.emplace(*lead, &access).second;
  }

  // For an instruction that was not taken. False if none after it can be.
  bool pass(Instruction& other, const Offsets& offsets) {
    const bool loads = isa<LoadInst>(first_);
    if (is_unchanging(first_) || (loads && !other.mayWriteToMemory())) return true;
    if (!is_plain(other)) return false;
    if (are_apart(*first_, other)) return true;
    const std::optional<int64_t> lead = offsets.lead(other, *first_);
    if (!lead) return false;
    if (loads) overwritten_.emplace_back(*lead, bytes_of(other));
    return loads || none_of(make_first_range(by_lead_), [&](int64_t member) {
             return overlaps(member, *lead, bytes_of(other));
           });
  }

  void add_runs(const Lanes& lanes, std::vector<Run>& runs) const {
    const int64_t record = lanes.record_length(*first_);
    for (auto next = by_lead_.begin(); next != by_lead_.end();) {
      Run run;
      for (int64_t at = next->first; run.size() < longest_record && by_lead_.contains(at);
           at += bytes_of(*first_)) {
        run.push_back(by_lead_.at(at));
      }
      // Whole records make the lanes contiguous.
      if (record > 1 && std::ssize(run) >= record) {
        run.resize(record);
      } else {
        run.resize(lanes.is_scattered(*first_)
                       ? bit_floor<size_t>(std::min(std::ssize(run), count_to_join(*first_)))
                       : 1);
      }
      std::advance(next, run.size());
      if (run.size() > 1) runs.push_back(run);
    }
  }

 private:
  bool overlaps(int64_t member, int64_t start, int64_t bytes) const {
    return member < start + bytes && start < member + bytes_of(*first_);
  }

  Instruction* first_;
  std::map<int64_t, Instruction*> by_lead_;  // In bytes from the first.
  SmallVector<std::pair<int64_t, int64_t>> overwritten_;
};

void find_runs(BasicBlock& block, unsigned opcode, Lanes& lanes, const Offsets& offsets,
               std::vector<Run>& runs) {
  // Comparing addresses is slow, and neighbours are rarely far apart in the code.
  constexpr size_t most_open = 8;
  std::list<Neighbours> open;
  const auto close = [&](std::list<Neighbours>::iterator group) {
    group->add_runs(lanes, runs);
    return open.erase(group);
  };
  for (Instruction& instruction : block) {
    if (!instruction.mayReadOrWriteMemory()) continue;
    bool seeks_group = instruction.getOpcode() == opcode && lanes.is_sparse(instruction);
    for (auto group = open.begin(); group != open.end();) {
      const bool takes = seeks_group && group->take(instruction, offsets);
      seeks_group &= !takes;
      group = takes || group->pass(instruction, offsets) ? std::next(group) : close(group);
    }
    if (seeks_group) open.emplace_back(instruction);
    if (open.size() > most_open) close(open.begin());
  }
  while (!open.empty()) close(open.begin());
}

}  // namespace

bool request_unrolling_of_row_walks(Function& region, const VectorSettings& settings) {
  if (LoopInfo(DominatorTree(region)).empty()) return false;
  Lanes lanes(region, settings);
  LoopAnalyses& analyses = lanes.analyses;
  SCEVExpander expander(analyses.evolution, "walk");
  bool found = false;
  for (Loop* loop : analyses.loops.getLoopsInPreorder()) {
    loop->setLoopID(nullptr);
    int64_t turns = 0;
    for (LoadInst* load : find_short_walks(*loop, lanes)) {
      const SCEV* walk = analyses.evolution.getSCEV(load->getPointerOperand());
      if (!expander.isSafeToExpand(walk)) continue;
      // Unrolling loses the proof that a narrow index does not wrap, so count in 64 bits.
      load->setOperand(LoadInst::getPointerOperandIndex(),
                       expander.expandCodeFor(walk, walk->getType(), load));
      turns = std::max(turns, count_to_join(*load));
    }
    if (turns == 0) continue;
    addStringMetadataToLoop(loop, "llvm.loop.unroll.count", turns);
    found = true;
  }
  return found;
}

void join_adjacent_accesses(Function& region, const VectorSettings& settings) {
  // One kind at a time, since a load that moves up could meet a store that moves down.
  for (const unsigned opcode : {Instruction::Load, Instruction::Store}) {
    std::vector<Run> runs;
    {
      Lanes lanes(region, settings);
      const Offsets offsets(lanes.analyses.evolution, settings.small);
      for (BasicBlock& block : region) find_runs(block, opcode, lanes, offsets, runs);
    }
    for (const Run& run : runs) join(run);
  }
}

}  // namespace plait::compiler::cpu
