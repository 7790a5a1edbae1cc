#include "compiler/nvptx/ptx.hpp"

#include "compiler/ir/intrinsics.hpp"
#include "compiler/ir/machine_code.hpp"
#include "compiler/ir/pass_runner.hpp"
#include "compiler/nvptx/entry.hpp"
#include "compiler/nvptx/local_null.hpp"
#include "compiler/nvptx/merging.hpp"
#include "compiler/nvptx/narrow_stores.hpp"
#include "compiler/nvptx/rivals.hpp"
#include "compiler/nvptx/sub_groups.hpp"
#include "compiler/nvptx/tune.hpp"
#include "compiler/passes/lower_kernel.hpp"
#include "compiler/passes/remap_types.hpp"

namespace plait::compiler::nvptx {
namespace {

// The generations that LLVM knows, each with the oldest PTX that we use for it.
constexpr auto generations = std::to_array<Target>({{75, 78},
                                                    {80, 78},
                                                    {86, 78},
                                                    {87, 78},
                                                    {89, 78},
                                                    {90, 78},
                                                    {100, 86},
                                                    {103, 88},
                                                    {110, 90},
                                                    {120, 87},
                                                    {121, 88}});

// Private variables are reached through it too.
constexpr unsigned flat_address_space = 0;

// For code that a variant replaces if it runs for long. LLVM's own pipeline goes over unrolled
// loops many times, and finds little that the driver's compiler would not.
constexpr std::string_view quick_passes =
    "nvvm-reflect,globalopt,function(nvvm-intr-range,sroa,early-cse<memssa>,"
    "speculative-execution,jump-threading,correlated-propagation,simplifycfg,"
    "instcombine<no-verify-fixpoint>,aggressive-instcombine,reassociate,"
    "loop-mssa(loop-instsimplify,loop-simplifycfg,licm,loop-rotate,licm,simple-loop-unswitch),"
    "simplifycfg,gvn,instcombine<no-verify-fixpoint>,loop(indvars,loop-deletion,loop-unroll-full),"
    "memcpyopt,sroa,simplifycfg,loop-unroll<O3>,sroa,early-cse<memssa>,dse,infer-alignment,"
    "instcombine<no-verify-fixpoint>,loop-mssa(licm),adce,div-rem-pairs,simplifycfg),globaldce";

constexpr uint32_t classic_parameter_limit = 4096;
constexpr unsigned ptx_with_hopper_instructions = 80;
constexpr unsigned ptx_with_large_parameters = 81;

Machine make_machine(const Target& target, const Module& module, size_t kernel) {
  const auto usable = llvm::reverse(generations);
  const auto generation = llvm::find_if(usable, [&](const Target& known) {
    return known.sm <= target.sm && (target.ptx == 0 || known.ptx <= target.ptx);
  });
  if (generation == usable.end()) {
    fail(ErrorKind::Unsupported,
         "Cannot compile for sm_{} with PTX version {}: the oldest are sm_{} and version {}.",
         target.sm, target.ptx, generations.front().sm, generations.front().ptx);
  }
  unsigned ptx = target.ptx != 0 ? std::min(target.ptx, 90U) : generation->ptx;
  if (parameter_bytes(module.kernels[kernel]) > classic_parameter_limit) {
    ptx = std::max(ptx, ptx_with_large_parameters);
  }
  // Inline PTX may use the instructions that only Hopper has.
  const bool is_specific = module.has_inline_ptx && target.sm == 90;
  if (is_specific) ptx = std::max(ptx, ptx_with_hopper_instructions);
  return make_target_machine("nvptx64-nvidia-cuda",
                             fmt::format("sm_{}{}", generation->sm, is_specific ? "a" : ""),
                             fmt::format("+ptx{}", ptx));
}

struct Optimized {
  std::unique_ptr<llvm::Module> ir;
  bool merges_groups = false;
  std::vector<Interleaving> rivals;
};

Optimized optimize(Context& context, const Module& module, size_t kernel, const LaunchFacts& facts,
                   const Target& target, llvm::TargetMachine& machine) {
  const KernelInfo& info = module.kernels[kernel];
  std::unique_ptr<llvm::Module> ir =
      lower_kernel(context, module, kernel, facts, {.is_nvptx = true}).module;
  std::vector<Interleaving> rivals = propose_rivals(*ir->getFunction(info.name), info, facts);
  llvm::Function* entry = nullptr;
  PassRunner steps(*ir, info.name + ".nvptx", &machine);

  steps.run("retarget", [&] {
    // A constant pointer may come from the host, so it cannot point into PTX's constant bank.
    remap_address_space(*ir, address_space::constant, address_space::global);
    remap_address_space(*ir, address_space::generic, flat_address_space);
    retarget(*ir, machine);
    prepare_variables(*ir);
  });
  llvm::Function& function = *ir->getFunction(info.name);
  const bool merges = should_merge_groups(function, info, facts);
  if (uses_sub_groups(function)) lower_sub_groups(steps, function, facts.group_size(info));
  steps.run("entry",
            [&] { entry = &make_entry(function, info, facts, merges, target.starts_early()); });
  steps.run("local-null", [&] { distinguish_local_null(*entry); });
  steps.run("fences", [&] { fence_ordered_atomics(*entry); });
  steps.run("unrolling", [&] { request_unrolling(*entry); });
  const bool is_first_code = !facts.group_size(info) && !facts.uneven_groups;
  steps.run_llvm("optimize", is_first_code ? quick_passes : "default<O3>");
  if (!is_first_code && !module.has_inline_ptx) {
    steps.run_llvm("shape-loops", "function(loop-simplify,lcssa)");
    steps.run("barrier-loops", [&] { unroll_barrier_loops(*entry); });
    steps.run_llvm("tidy", "function(simplifycfg,early-cse)");
  }
  steps.run("hide-constants", [&] { hide_approximated_constants(*entry, info); });
  return {std::move(ir), merges, std::move(rivals)};
}

}  // namespace

Ptx generate_ptx(const Module& module, size_t kernel, const LaunchFacts& facts,
                 const Target& target) {
  Context context;
  const auto machine = make_machine(target, module, kernel);
  const auto [ir, merges_groups, rivals] =
      optimize(context, module, kernel, facts, target, *machine);
  for (llvm::GlobalVariable& variable : ir->globals()) {
    if (variable.hasInitializer()) variable.setLinkage(llvm::GlobalValue::InternalLinkage);
  }
  const std::string ptx = emit_machine_code(*ir, *machine, llvm::CodeGenFileType::AssemblyFile);
  context.throw_errors(module.has_inline_ptx ? ErrorKind::BuildFailed : ErrorKind::Internal);
  return {mend_narrow_stores(ptx), merges_groups, rivals};
}

std::string list_ir(const Module& module, size_t kernel, const LaunchFacts& facts,
                    const Target& target) {
  Context context;
  const auto machine = make_machine(target, module, kernel);
  return print_ir(*optimize(context, module, kernel, facts, target, *machine).ir);
}

}  // namespace plait::compiler::nvptx
