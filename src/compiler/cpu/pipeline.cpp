// The steps from a lowered kernel to vector IR, in order.
#include "compiler/cpu/pipeline.hpp"

#include <llvm/Support/SaveAndRestore.h>
#include <llvm/TargetParser/Host.h>

#include "base/log.hpp"
#include "compiler/cpu/adjacent_accesses.hpp"
#include "compiler/cpu/deferred_atomics.hpp"
#include "compiler/cpu/legalize.hpp"
#include "compiler/cpu/streamed_stores.hpp"
#include "compiler/cpu/tile_loop.hpp"
#include "compiler/ir/machine_code.hpp"
#include "compiler/ir/pass_runner.hpp"
#include "compiler/ir/remarks.hpp"
#include "compiler/passes/addresses.hpp"
#include "compiler/passes/keep_calls.hpp"
#include "compiler/passes/kernel_ir.hpp"
#include "compiler/passes/lower_kernel.hpp"

namespace plait::compiler::cpu {
namespace {

// Nothing here threads jumps, sinks code or widens indices: those make branches less structured and
// vectors longer.
constexpr std::string_view optimize_one_item =
    "function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,reassociate,"
    "loop-mssa(loop-instsimplify,loop-simplifycfg,licm,loop-rotate,licm,simple-loop-unswitch),"
    "simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop(narrow-indvars,loop-deletion,loop-unroll-full),sroa,gvn<no-pre;no-load-pre>,sccp,"
    "instcombine<no-verify-fixpoint>,dse,loop-mssa(licm),adce,simplifycfg)";

// Templates leave nests of small loops over arrays, each of which frees the next to be unrolled.
constexpr std::string_view optimize_by_hand =
    "function(loop-mssa(licm,loop-rotate),loop(indvars,loop-unroll-full),sroa,early-cse,"
    "instcombine<no-verify-fixpoint>,simplifycfg,loop-mssa(licm,loop-rotate),"
    "loop(indvars,loop-deletion,loop-unroll-full),sroa,early-cse<memssa>,"
    "instcombine<no-verify-fixpoint>,correlated-propagation,simplifycfg,loop-mssa(licm),"
    "loop-unroll<O1;no-partial;no-runtime;no-peeling>,instcombine<no-verify-fixpoint>,adce,"
    "simplifycfg)";

constexpr std::string_view split_vectors = "function(scalarizer,early-cse,adce)";

constexpr std::string_view optimize_tile_loop =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,simplifycfg,"
    "early-cse<memssa>,loop-mssa(licm),loop(indvars,loop-deletion),"
    "instcombine<no-verify-fixpoint>,adce,simplifycfg),globaldce";

void widen_scattered_loads(PassRunner& steps, llvm::Function& item,
                           const VectorSettings& settings) {
  bool has_walks = false;
  steps.run("row-walks", [&] { has_walks = request_unrolling_of_row_walks(item, settings); });
  if (has_walks) {
    steps.run_llvm("unroll", "function(adce,unroll-on-request,simplifycfg)");
    steps.run_llvm("canonicalize", canonical_form);
  }
  steps.run("adjacent-accesses", [&] { join_adjacent_accesses(item, settings); });
}

RegionCode vectorize_region(const Region& region, PlanningFacts facts, std::string_view name) {
  const ControlFlow flow(*region.function);
  if (facts.target.lanes != 1 && flow.always_returns() && !flow.loops().empty()) {
    const Width width{facts.settings.unit.float_lanes()};
    facts.settings.walks = find_walks(
        {flow, width, vector_argument_shapes(*region.function, facts.settings.axes, width)},
        facts.settings.small);
  }
  const RegionWidths widths = choose_widths(flow, facts);
  log(LogLevel::Detail, "{}: {} runs {} lanes along axis {}, in {} rows.", name,
      region.function->getName().str(), widths.whole.lanes, facts.settings.axes.lanes,
      widths.whole.rows);
  RegionCode code{.width = widths.whole, .partial_lanes = widths.partial_lanes};
  if (widths.whole.lanes != 1) {
    remark(*region.function,
           fmt::format("vector code up to the next barrier, {} work-items at once along axis {}",
                       widths.whole.items(), facts.settings.axes.lanes));
  }
  if (widths.whole.lanes == 1) {
    code.whole = region.function;
  } else if (widths.has_whole) {
    const Coverage coverage =
        widths.partial_lanes != 0 ? Coverage::WholeOrDecline : Coverage::Whole;
    code.whole = &vectorize(flow, widths.whole, coverage, facts.settings);
  }
  if (widths.partial_lanes != 0) {
    // Edges are masked throughout, which says nothing of the source.
    Remarks*& remarks = Context::of(region.function->getContext()).remarks;
    const llvm::SaveAndRestore silence(remarks, code.whole != nullptr ? nullptr : remarks);
    code.partial = &vectorize(flow, {widths.partial_lanes}, Coverage::Partial, facts.settings);
  }
  return code;
}

}  // namespace

Machine make_machine(const Target& target) {
  return make_target_machine(llvm::sys::getProcessTriple(), target.processor, target.features);
}

CompiledKernel compile_kernel(Context& context, const Module& module, size_t kernel,
                              const LaunchFacts& launch_facts, const Target& target) {
  const KernelInfo& info = module.kernels.at(kernel);
  if (module.has_inline_ptx) {
    fail(ErrorKind::Unsupported,
         "The program of kernel '{}' has inline PTX, which a CPU cannot run.", info.name);
  }
  LaunchFacts facts = launch_facts;
  facts.local_size = facts.group_size(info);
  PlanningFacts plan{.target = target,
                     .settings = {.unit = target.vector_unit(), .small = facts.small},
                     .uneven_groups = facts.uneven_groups,
                     .has_few_items = facts.few_items != 0,
                     .sub_group_size = info.sub_group_size(false)};
  AxisOrder& axes = plan.settings.axes;

  auto [ir, function] =
      lower_kernel(context, module, kernel, facts, {.has_fma = plan.settings.unit.has_fma});
  if (info.uses_addresses && imports_pointers(*function)) plan.settings.small = false;
  const bool is_by_hand = function->hasFnAttribute(by_hand_attribute);
  if (is_by_hand) plan.target.lanes = 1;
  const bool is_oracle = plan.target.lanes == 1;
  Machine machine = make_machine(target);
  retarget(*ir, *machine);
  PassRunner steps(*ir, info.name + ".cpu", machine.get());
  KernelLayout layout;

  steps.run("struct-arguments", [&] { copy_struct_arguments(*function); });
  if (!is_by_hand) steps.run("volatile", [&] { ignore_volatile_variables(*function); });
  steps.run_llvm("optimize-item", is_by_hand ? optimize_by_hand : optimize_one_item);
  steps.run("legalize", [&] { for_each_body(*function, legalize); });
  if (!is_oracle) plan.atomic_table_bytes = mark_deferrable_atomics(*function, info, facts);
  layout.item_cost = bound_instructions(*function).value_or(0);
  layout.has_barrier = has_barrier(*function);
  layout.tiles = plan.tiles = tile_kind(*function, facts);
  if (plan.tiles != TileKind::Free) plan.tile_size = plan.group_size = facts.local_size;
  if (plan.tiles == TileKind::FlatGroup && plan.tile_size)
    plan.tile_size = {volume(*plan.tile_size), 1, 1};

  ItemMemory memory;
  steps.run("item-function", [&] {
    function = &make_item_function(*function, facts, plan.tiles);
    move_private_arrays(*function, memory, !is_by_hand);
  });
  steps.run_llvm("canonicalize", canonical_form);
  bool has_lanes = false;
  bool splits_vectors = false;
  steps.run("plan", [&] {
    const ControlFlow flow(*function);
    layout.may_wait = may_poll(*function);
    if (is_oracle || !flow.always_returns()) return;
    axes = choose_axes(flow, plan);
    plan.settings.prefetches =
        plan.tiles == TileKind::Group &&
        !item_argument(*function, ItemArgument::Position, axes.rows)->use_empty();
    layout.crosses_rows = crosses_rows(flow, plan);
    has_lanes = can_vectorize(flow) && !may_wait_for_others(flow);
    splits_vectors = has_lanes && should_split_vectors(flow, plan);
  });
  if (splits_vectors) {
    steps.run_llvm("split-vectors", split_vectors);
    steps.run_llvm("canonicalize", canonical_form);
  }
  if (has_lanes) widen_scattered_loads(steps, *function, plan.settings);

  if (has_lanes) mark_streamable_stores(*function, info, facts);

  Regions regions;
  steps.run("regions", [&] {
    regions = cut_at_barriers(*function, axes, memory, !is_oracle);
    for (const Region& region : regions.list) split_aggregate_accesses(*region.function);
  });
  if (layout.has_barrier) steps.run_llvm("canonicalize", canonical_form);
  if (plan.tiles != TileKind::Free && !is_oracle) {
    steps.run("idle-rows", [&] {
      for (Region& region : regions.list) find_idle_row_ends(region, axes);
    });
    steps.run_llvm("canonicalize", canonical_form);
  }

  std::vector<RegionCode> code;
  steps.run("vectorize", [&] {
    for (const Region& region : regions.list)
      code.push_back(vectorize_region(region, plan, info.name));
  });
  if (!is_oracle && llvm::all_of(code, [](const RegionCode& it) { return it.width.lanes == 1; })) {
    for (const RegionCode& it : code) it.whole->addFnAttr("prefer-vector-width", "512");
    steps.run_llvm("vectorize-loops", "function(adce,loop-vectorize)");
  }
  TileCode tile_code;
  steps.run("tile-loop", [&] {
    tile_code = build_tile_loop(info, regions, code, plan);
    lower_local_atomics(*ir->getFunction(entry_name));
  });
  steps.run_llvm("registers", "function(sroa<preserve-cfg>),globaldce");
  steps.run("outline", [&] { outline(tile_code.pieces); });

  layout.static_local_bytes = tile_code.static_local_bytes;
  layout.has_rows = tile_code.has_rows;
  layout.axes = axes;
  layout.bytes_per_slot = memory.bytes_per_slot();
  layout.width =
      std::ranges::max(code, {}, [](const RegionCode& it) { return it.width.items(); }).width;
  layout.narrowest_lanes = std::max(code.front().partial_lanes, 1U);
  return {info.name, std::move(ir), std::move(machine), plan.settings.unit, layout};
}

void optimize_tiles(llvm::Module& module, llvm::TargetMachine& machine, const VectorUnit& unit,
                    const std::string& name) {
  PassRunner steps(module, name + ".tiles", &machine);
  steps.run_llvm("optimize-tiles", optimize_tile_loop);
  if (llvm::Function* entry = module.getFunction(entry_name); entry && !entry->isDeclaration()) {
    steps.run("streams", [&] { stream_marked_stores(*entry, unit.register_bytes); });
  }
  steps.run("work-arounds", [&] {
    for (llvm::Function& function : module) {
      unmask_lone_stores(function);
      break_runs_of_loads(function);
    }
  });
}

}  // namespace plait::compiler::cpu
