#include "compiler/cpu/native_kernel.hpp"

#include <cstring>

#include "base/disk_cache.hpp"
#include "compiler/cpu/loaded_object.hpp"
#include "compiler/cpu/pipeline.hpp"
#include "compiler/cpu/shipped_code.hpp"
#include "compiler/cpu/tile_loop.hpp"
#include "compiler/ir/machine_code.hpp"
#include "compiler/ir/pass_runner.hpp"
#include "compiler/ir/remarks.hpp"

namespace plait::compiler::cpu {
namespace {

// Kernels reach the arena by 32-bit offsets.
constexpr uint64_t max_arena_bytes = uint64_t{1} << 30;

KernelLayout read_layout(ByteView generated) {
  KernelLayout layout;
  std::memcpy(&layout, generated.data(), sizeof layout);
  return layout;
}

// Cuts across the outermost axis first, so that tiles keep long rows, and only at whole vectors
// while those are enough for the threads.
Size3 choose_tile_size(const Size3& global_size, const KernelLayout& layout, unsigned threads) {
  constexpr uint64_t tiles_per_thread = 32;
  Size3 size = global_size;
  uint64_t wanted = threads > 1 ? threads * tiles_per_thread : 1;
  const auto cut = [&](unsigned axis, uint64_t granule) {
    size[axis] = std::min(round_up(divide_up(size[axis], wanted), granule), global_size[axis]);
    wanted = divide_up(wanted, divide_up(global_size[axis], size[axis]));
  };
  const bool is_scarce = volume(global_size) < uint64_t{threads} * layout.width.items();
  cut(layout.axes.planes, 1);
  cut(layout.axes.rows, is_scarce ? 1 : layout.width.rows);
  cut(layout.axes.lanes, is_scarce ? layout.narrowest_lanes : layout.width.lanes);
  return size;
}

}  // namespace

// The layout, then an object file.
Bytes generate_code(const Module& module, size_t kernel, const LaunchFacts& facts,
                    const Target& target) {
  Context context;
  const CompiledKernel compiled = compile_kernel(context, module, kernel, facts, target);
  std::string object;
  PassRunner(*compiled.module, module.kernels[kernel].name + ".native").run("codegen", [&] {
    object =
        emit_machine_code(*compiled.module, *compiled.machine, llvm::CodeGenFileType::ObjectFile);
  });
  context.throw_errors(ErrorKind::Internal);
  Bytes bytes;
  llvm::append_range(bytes, object_bytes(compiled.layout));
  llvm::append_range(bytes, text_bytes(object));
  return bytes;
}

Digest code_key(const Module& module, size_t kernel, const LaunchFacts& facts) {
  return module.digest.with(kernel).with(facts.digest());
}

struct NativeKernel::State {
  using Entry = void(const std::byte*, const Tiling*, std::byte*, uint64_t, uint64_t);

  explicit State(ByteView generated)
      : layout(read_layout(generated)), object(generated.subspan(sizeof layout), entry_name) {}

  KernelLayout layout;
  LoadedObject object;
  Entry* entry = reinterpret_cast<Entry*>(object.address());
};

NativeKernel::NativeKernel(const Module& module, size_t kernel, const LaunchFacts& facts,
                           const Target& target) {
  if (const ShippedCode* shipped = find_shipped_code(module, kernel, facts, target)) {
    state_ = std::make_unique<State>(shipped->code);
    return;
  }
  const Digest key = code_key(module, kernel, facts)
                         .with(target.processor)
                         .with(target.features)
                         .with(target.lanes)
                         .with(target.rows);
  state_ = std::make_unique<State>(DiskCache::shared().find_or_make(
      key, [&] { return generate_code(module, kernel, facts, target); }));
}

NativeKernel::~NativeKernel() = default;

Tiling NativeKernel::tile(const Grid& grid, uint64_t dynamic_local_bytes, unsigned threads) const {
  const KernelLayout& layout = state_->layout;
  Tiling tiling{.global_offset = grid.global_offset,
                .global_size = grid.global_size,
                .local_size = grid.local_size,
                .tile_size = grid.local_size,
                .dimensions = grid.dimensions};
  if (layout.tiles == TileKind::Free) {
    tiling.tile_size =
        threads > 1 ? choose_tile_size(grid.global_size, layout, threads) : grid.global_size;
  }
  for (size_t axis = 0; axis < 3; ++axis) {
    tiling.group_count[axis] = divide_up(grid.global_size[axis], grid.local_size[axis]);
    tiling.tile_count[axis] = divide_up(grid.global_size[axis], tiling.tile_size[axis]);
  }
  tiling.item_slots =
      layout.has_barrier ? slots_for_group(volume(grid.local_size)) : layout.width.items();
  tiling.items_offset = layout.static_local_bytes + round_up(dynamic_local_bytes, memory_alignment);
  tiling.arena_bytes =
      llvm::SaturatingMultiplyAdd(tiling.item_slots, layout.bytes_per_slot, tiling.items_offset);
  if (tiling.arena_bytes > max_arena_bytes) {
    fail(ErrorKind::OutOfResources,
         "The work-items that run together need {} bytes of private memory, but the limit is {}.",
         tiling.arena_bytes, max_arena_bytes);
  }
  return tiling;
}

void NativeKernel::run(const std::byte* arguments, const Tiling& tiling, std::byte* arena,
                       uint64_t first, uint64_t end) const {
  if (first < end) state_->entry(arguments, &tiling, arena, first, end);
}

std::optional<uint64_t> NativeKernel::item_cost() const {
  return state_->layout.item_cost != 0 ? std::optional(state_->layout.item_cost) : std::nullopt;
}

unsigned NativeKernel::lanes() const {
  return state_->layout.width.lanes;
}

uint64_t NativeKernel::private_bytes() const {
  return state_->layout.bytes_per_slot;
}

std::string list_kernel(const Module& module, size_t kernel, const LaunchFacts& facts,
                        const Target& target, Listing listing) {
  Context context;
  Remarks remarks;
  if (listing == Listing::Remarks) context.remarks = &remarks;
  const CompiledKernel compiled = compile_kernel(context, module, kernel, facts, target);
  if (listing == Listing::Remarks) return remarks.list();
  if (listing == Listing::Ir) return print_ir(*compiled.module);
  return emit_machine_code(*compiled.module, *compiled.machine,
                           llvm::CodeGenFileType::AssemblyFile);
}

}  // namespace plait::compiler::cpu
