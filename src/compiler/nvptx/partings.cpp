#include "compiler/nvptx/partings.hpp"

#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/PassInstrumentation.h>

#include "compiler/ir/intrinsics.hpp"

namespace plait::compiler::nvptx {
namespace {

using namespace llvm;

// Tells LLVM's analysis what can differ between the threads of a warp.
class WarpModel final : public TargetTransformInfoImplBase {
 public:
  explicit WarpModel(const DataLayout& layout) : TargetTransformInfoImplBase(layout) {}

  bool hasBranchDivergence(const Function* /*function*/) const override { return true; }

  InstructionUniformity getInstructionUniformity(const Value* value) const override {
    if (as_sub_group_operation(*value) == SubGroupOperation::Ballot) {
      return InstructionUniformity::AlwaysUniform;
    }
    return differs(*value) ? InstructionUniformity::NeverUniform : InstructionUniformity::Default;
  }

 private:
  static bool differs(const Value& value) {
    if (const std::optional<AxisQuery> asked = as_query(value)) {
      return asked->query == Query::GlobalId || asked->query == Query::LocalId;
    }
    // Threads that have drifted apart may see different contents of memory that changes.
    const auto* instruction = dyn_cast<Instruction>(&value);
    return instruction != nullptr && !instruction->hasMetadata(LLVMContext::MD_invariant_load) &&
           (instruction->mayReadOrWriteMemory() || isa<AllocaInst>(instruction) ||
            (isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction)));
  }
};

}  // namespace

SmallPtrSet<const BasicBlock*, 16> find_partings(Function& kernel) {
  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return CycleAnalysis(); });
  analyses.registerPass([] {
    return TargetIRAnalysis([](const Function& function) {
      return TargetTransformInfo(std::make_unique<WarpModel>(function.getDataLayout()));
    });
  });
  UniformityInfo uniformity = UniformityInfoAnalysis().run(kernel, analyses);
  SmallPtrSet<const BasicBlock*, 16> partings;
  for (const BasicBlock& block : kernel) {
    if (uniformity.hasDivergentTerminator(block)) partings.insert(&block);
  }
  return partings;
}

}  // namespace plait::compiler::nvptx
