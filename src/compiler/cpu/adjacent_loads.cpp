#include "compiler/cpu/adjacent_loads.hpp"

#include <map>

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include "compiler/cpu/vectorizer/addresses.hpp"
#include "compiler/ir/loop_analyses.hpp"
#include "compiler/passes/kernel_ir.hpp"

namespace plait::compiler::cpu {
namespace {

using namespace llvm;

constexpr int64_t joined_bytes = 16;
constexpr int64_t most_joined = 4;

int64_t size_of(const LoadInst& load) {
  return load.getDataLayout().getTypeStoreSize(load.getType());
}

int64_t count_to_join(const LoadInst& load) {
  return std::min(joined_bytes / size_of(load), most_joined);
}

bool is_unchanging(const LoadInst* load) {
  return load->hasMetadata(LLVMContext::MD_invariant_load);
}

class Lanes {
 public:
  Lanes(Function& region, const VectorSettings& settings)
      : flow_(region),
        width_{settings.unit.float_lanes()},
        shapes_(flow_, width_, vector_argument_shapes(region, settings.axes, width_)),
        small_(settings.small) {}

  // Null for any other instruction.
  LoadInst* as_scattered_load(Instruction& instruction) const {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load == nullptr || !load->isSimple()) return nullptr;
    const Type* type = load->getType();
    const bool is_number = type->isFloatingPointTy() || type->isIntegerTy();
    if (!is_number || !is_contained({8U, 16U, 32U, 64U}, type->getScalarSizeInBits()))
      return nullptr;
    const AccessPlan plan = plan_access(*load, shapes_.shape(load->getPointerOperand()), small_);
    return plan.pattern == AccessPattern::Scattered ? load : nullptr;
  }
  bool leave_together(const BasicBlock* header) const {
    return !shapes_.loop_diverges(flow_.loop_of(header));
  }

 private:
  ControlFlow flow_;
  Width width_;
  Divergence shapes_;
  bool small_;
};

// The scattered loads that move on by one element in each turn, if several turns could share them.
SmallVector<LoadInst*> find_walks(const Loop& loop, const Lanes& lanes,
                                  ScalarEvolution& evolution) {
  constexpr size_t longest_body = 64;
  BasicBlock& body = *loop.getHeader();
  if (loop.getNumBlocks() != 1 || body.size() > longest_body || !lanes.leave_together(&body))
    return {};
  const bool writes = any_of(body, [](const Instruction& it) { return it.mayWriteToMemory(); });
  const bool is_short = evolution.getSmallConstantMaxTripCount(&loop) - 1 < shortest_walk - 1;
  SmallVector<LoadInst*> walks;
  for (Instruction& instruction : body) {
    LoadInst* load = lanes.as_scattered_load(instruction);
    if (load == nullptr || (writes && !is_unchanging(load))) continue;
    const auto* walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(load->getPointerOperand()));
    if (walk == nullptr || walk->getLoop() != &loop) continue;
    const auto* step = dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution));
    if (step == nullptr || step->getAPInt().abs() != size_of(*load)) continue;
    const bool is_transposed = size_of(*load) >= 4 && !step->getAPInt().isNegative() && !is_short;
    if (!is_transposed) walks.push_back(load);
  }
  return walks;
}

// Loads of one type, by their distance in bytes from the first of them.
struct Neighbours {
  LoadInst* first;
  std::map<int64_t, LoadInst*> loads;
};

void join(ArrayRef<LoadInst*> run) {
  const auto* earliest = min_element(run, [](auto* a, auto* b) { return a->comesBefore(b); });
  const int64_t size = size_of(**earliest);
  IRBuilder<> builder(*earliest);
  Value* start = builder.CreatePtrAdd((*earliest)->getPointerOperand(),
                                      builder.getInt64((run.begin() - earliest) * size));
  Value* all = builder.CreateAlignedLoad(FixedVectorType::get(run.front()->getType(), run.size()),
                                         start, run.front()->getAlign());
  SmallVector<Value*, most_joined> parts;
  while (parts.size() < run.size())
    parts.push_back(builder.CreateExtractElement(all, parts.size()));
  for (const auto [load, part] : zip(run, parts)) replace_and_erase(*load, part);
}

void join_runs(const Neighbours& group) {
  const int64_t size = size_of(*group.first);
  const size_t most = count_to_join(*group.first);
  for (auto next = group.loads.begin(); next != group.loads.end();) {
    SmallVector<LoadInst*, most_joined> run;
    for (int64_t at = next->first; run.size() < most && group.loads.contains(at); at += size) {
      run.push_back(group.loads.at(at));
    }
    run.resize(bit_floor(run.size()));
    std::advance(next, run.size());
    if (run.size() > 1) join(run);
  }
}

void find_neighbours(BasicBlock& block, const Lanes& lanes, ScalarEvolution& evolution,
                     std::vector<Neighbours>& groups) {
  // Comparing addresses is slow, and neighbours are rarely far apart in the code.
  constexpr size_t most_open = 8;
  SmallVector<size_t, most_open + 1> open;
  for (Instruction& instruction : block) {
    if (instruction.mayWriteToMemory()) {
      erase_if(open, [&](size_t index) { return !is_unchanging(groups[index].first); });
    }
    LoadInst* load = lanes.as_scattered_load(instruction);
    if (load == nullptr) continue;
    const auto takes = [&](size_t index) {
      auto& [first, loads] = groups[index];
      if (first->getType() != load->getType() || is_unchanging(first) != is_unchanging(load) ||
          first->getPointerOperandType() != load->getPointerOperandType()) {
        return false;
      }
      const std::optional<APInt> distance =
          evolution.computeConstantDifference(evolution.getSCEV(load->getPointerOperand()),
                                              evolution.getSCEV(first->getPointerOperand()));
      return distance && loads.emplace(distance->getSExtValue(), load).second;
    };
    if (any_of(open, takes)) continue;
    open.push_back(groups.size());
    groups.push_back({load, {{0, load}}});
    if (open.size() > most_open) open.erase(open.begin());
  }
}

}  // namespace

bool request_unrolling_of_row_walks(Function& region, const VectorSettings& settings) {
  LoopAnalyses analyses(region);
  if (analyses.loops.empty()) return false;
  const Lanes lanes(region, settings);
  SCEVExpander expander(analyses.evolution, "walk");
  bool found = false;
  for (Loop* loop : analyses.loops.getLoopsInPreorder()) {
    loop->setLoopID(nullptr);
    int64_t turns = 0;
    for (LoadInst* load : find_walks(*loop, lanes, analyses.evolution)) {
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

void join_adjacent_loads(Function& region, const VectorSettings& settings) {
  std::vector<Neighbours> groups;
  {
    const Lanes lanes(region, settings);
    LoopAnalyses analyses(region);
    for (BasicBlock& block : region) find_neighbours(block, lanes, analyses.evolution, groups);
  }
  for (const Neighbours& group : groups) join_runs(group);
}

}  // namespace plait::compiler::cpu
