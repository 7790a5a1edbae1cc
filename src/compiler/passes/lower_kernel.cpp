#include "compiler/passes/lower_kernel.hpp"

#include <llvm/Transforms/Utils/LoopUtils.h>

#include "compiler/builtins/library.hpp"
#include "compiler/ir/intrinsics.hpp"
#include "compiler/ir/loop_analyses.hpp"
#include "compiler/ir/pass_runner.hpp"
#include "compiler/passes/apply_facts.hpp"
#include "compiler/passes/bitcode.hpp"
#include "compiler/passes/collectives.hpp"
#include "compiler/passes/count_turns.hpp"
#include "compiler/passes/extract_kernel.hpp"
#include "compiler/passes/generic_pointers.hpp"
#include "compiler/passes/hoist_checks.hpp"
#include "compiler/passes/interleave_items.hpp"
#include "compiler/passes/keep_calls.hpp"
#include "compiler/passes/kernel_ir.hpp"
#include "compiler/passes/lower_images.hpp"
#include "compiler/passes/lower_printf.hpp"
#include "compiler/passes/program_variables.hpp"
#include "compiler/passes/remap_types.hpp"
#include "compiler/passes/settle_arithmetic.hpp"

namespace plait::compiler {
namespace {

// An event_t carries nothing, but no target can hold a value of its type.
void lower_events(llvm::Function& kernel) {
  for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
    llvm::Type* type = variable != nullptr ? variable->getAllocatedType() : instruction.getType();
    while (type->isArrayTy()) type = type->getArrayElementType();
    if (type->isTargetExtTy()) {
      remap_type(*kernel.getParent(), type, llvm::Type::getInt64Ty(kernel.getContext()));
      return;
    }
  }
}

// Names the scopes of atomics and fences as the target does.
void lower_scopes(llvm::Function& kernel, const TargetTraits& traits) {
  llvm::LLVMContext& context = kernel.getContext();
  const llvm::SyncScope::ID group = context.getOrInsertSyncScopeID("workgroup");
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    const std::optional<llvm::SyncScope::ID> scope = llvm::getAtomicSyncScopeID(&instruction);
    if (!scope) continue;
    const char* nvptx = *scope == group ? "block" : "device";
    // One thread of the CPU runs a whole group.
    const char* cpu =
        *scope == group && llvm::isa<llvm::FenceInst>(instruction) ? "singlethread" : "";
    llvm::setAtomicSyncScopeID(&instruction,
                               context.getOrInsertSyncScopeID(traits.is_nvptx ? nvptx : cpu));
  }
}

void settle_sub_group_size(llvm::Function& kernel, unsigned size) {
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(kernel)) {
    const std::optional<AxisQuery> asked = as_query(*call);
    if (!asked || asked->query != Query::SubGroupSize) continue;
    replace_and_erase(*call, llvm::ConstantInt::get(call->getType(), size));
  }
}

// A CPU runs the group of a kernel with sub-groups as one row, where the index is the position.
void expand_local_index(llvm::Function& kernel, const TargetTraits& traits) {
  if (!traits.is_nvptx && uses_sub_groups(kernel)) return;
  for (llvm::CallInst* call : instructions_of<llvm::CallInst>(kernel)) {
    const std::optional<AxisQuery> asked = as_query(*call);
    if (!asked || asked->query != Query::LocalIndex) continue;
    llvm::IRBuilder<> builder(call);
    llvm::Value* index = create_query(builder, Query::LocalId, 2);
    for (const unsigned axis : {1, 0}) {
      index = builder.CreateMul(index, create_query(builder, Query::LocalSize, axis));
      index = builder.CreateAdd(index, create_query(builder, Query::LocalId, axis));
    }
    replace_and_erase(*call, index);
  }
}

uint64_t unrolled_size(const llvm::Loop& loop, LoopAnalyses& analyses) {
  return instruction_count(loop) * analyses.evolution.getSmallConstantMaxTripCount(&loop);
}

// A shader's requests to unroll are meant for a GPU, and even there a long one only costs compile
// time, unless it turns a private array into registers.
void drop_needless_unrolling(llvm::Function& kernel, const TargetTraits& traits) {
  constexpr uint64_t most_instructions = 4000;
  LoopAnalyses analyses(kernel);
  for (const llvm::Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (llvm::hasUnrollTransformation(loop) != llvm::TM_ForcedByUser) continue;
    if ((!traits.is_nvptx || unrolled_size(*loop, analyses) > most_instructions) &&
        !uses_private_memory(*loop)) {
      loop->setLoopID(nullptr);
    }
  }
}

// Unrolling takes a tenth of a millisecond to compile for each instruction that it adds.
void drop_long_unrolling(llvm::Function& kernel) {
  constexpr uint64_t most_instructions = 1000;
  LoopAnalyses analyses(kernel);
  for (const llvm::Loop* loop : analyses.loops.getLoopsInPreorder()) {
    if (llvm::hasUnrollTransformation(loop) == llvm::TM_ForcedByUser &&
        unrolled_size(*loop, analyses) > most_instructions) {
      loop->setLoopID(nullptr);
    }
  }
}

void inline_all(PassRunner& steps, llvm::Function& kernel, const KernelInfo& info,
                const TargetTraits& traits) {
  steps.run("link-builtins", [&] { link_builtins(*kernel.getParent(), traits); });
  steps.run("prepare-inlining", [&] { prepare_inlining(kernel); });
  steps.run_llvm("simplify", "globaldce,function(sroa,instsimplify,simplifycfg)");
  steps.run("keep-calls", [&] { keep_calls(kernel, info); });
  steps.run_llvm("inline", "always-inline,globaldce,function(sroa,early-cse,simplifycfg)");
}

void improve_shader_loops(PassRunner& steps, llvm::Function& kernel, const TargetTraits& traits) {
  // A loop's own bound may come from a buffer, and is known only once that check has gone.
  for (int round = 0; round < 2; ++round) {
    steps.run_llvm("shape-loops", "function(loop-mssa(licm,loop-rotate,licm))");
    steps.run("count-turns", [&] { count_turns(kernel, traits); });
    bool changed = false;
    steps.run("hoist-checks", [&] { changed = hoist_checks(kernel, traits); });
    if (!changed) break;
    steps.run_llvm("tidy", "function(simplifycfg,early-cse<memssa>)");
  }
  steps.run("unrolling", [&] { drop_needless_unrolling(kernel, traits); });
}

void interleave(PassRunner& steps, llvm::Function& kernel, const KernelInfo& info,
                const LaunchFacts& facts) {
  if (!can_interleave(kernel, *facts.interleaving)) {
    fail(ErrorKind::Unsupported, "The work-items of '{}' cannot share a thread.", info.name);
  }
  steps.run("interleave", [&] {
    interleave_items(kernel, *facts.interleaving);
    apply_facts(kernel, info, facts);
  });
  steps.run_llvm("tidy", "function(sroa,early-cse,simplifycfg,adce)");
}

}  // namespace

LoweredKernel lower_kernel(Context& context, const Module& module, size_t kernel,
                           const LaunchFacts& facts, const TargetTraits& traits) {
  const KernelInfo& info = module.kernels[kernel];
  std::unique_ptr<llvm::Module> ir = open_bitcode(context, module.bitcode);
  const std::vector<llvm::WeakVH> strings = print_string_variables(*ir);
  const ProgramVariables variables(*ir);
  llvm::Function* function = nullptr;
  PassRunner steps(*ir, info.name + ".lower");

  steps.run("extract", [&] { function = &extract_kernel(*ir, info); });
  variables.keep_strings(strings, info);
  steps.run("total-division", [&] { make_division_total(*ir); });
  inline_all(steps, *function, info, traits);
  if (std::ranges::any_of(info.parameters, &Parameter::is_fixed)) {
    steps.run("images", [&] { lower_images(*function, info, facts); });
    inline_all(steps, *function, info, traits);
  }
  steps.run("printf", [&] { lower_printf(*function, strings); });
  steps.run("collectives", [&] { give_collectives_memory(*ir, info); });
  steps.run("variables", [&] { variables.move_to_buffer(*function, info); });
  if (has_generic_pointers(*function)) {
    steps.run_llvm("resolve-generic", "function(resolve-generic,instsimplify,sroa)");
  }
  steps.run("null-pointers", [&] { for_each_body(*function, unify_null_pointers); });
  steps.run("events", [&] { lower_events(*function); });
  steps.run("sub-group-size",
            [&] { settle_sub_group_size(*function, info.sub_group_size(traits.is_nvptx)); });
  steps.run("local-index", [&] { expand_local_index(*function, traits); });
  steps.run("scopes", [&] { lower_scopes(*function, traits); });
  if (allows_reassociation(*function)) {
    steps.run_llvm("reassociate", "function(instcombine<no-verify-fixpoint>)");
  }
  steps.run("settle-floats", [&] {
    for_each_body(*function, [&](llvm::Function& body) { settle_floating_point(body, traits); });
  });

  // Variants part here. No later step may change a result.
  steps.run("facts", [&] { apply_facts(*function, info, facts.for_items()); });
  steps.run_llvm("tidy",
                 "function(instcombine<no-verify-fixpoint>,simplifycfg,sroa,early-cse,adce),"
                 "globaldce");
  if (facts.global_size) {
    // Twice, because a check that goes leaves simpler loops for the others.
    for (int round = 0; round < 2; ++round) {
      steps.run_llvm("bounds",
                     "function(correlated-propagation,simplifycfg,loop(loop-rotate,narrow-indvars),"
                     "instcombine<no-verify-fixpoint>,simplifycfg)");
    }
  }
  if (facts.brief) steps.run("long-unrolling", [&] { drop_long_unrolling(*function); });
  steps.run("aliasing", [&] { describe_aliasing(*function, info, facts); });
  if (info.shader) improve_shader_loops(steps, *function, traits);
  if (facts.interleaving) interleave(steps, *function, info, facts);

  context.throw_errors(ErrorKind::Internal);
  return {std::move(ir), function};
}

}  // namespace plait::compiler
