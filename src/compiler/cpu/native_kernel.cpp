#include "compiler/cpu/native_kernel.hpp"

#include "base/disk_cache.hpp"
#include "compiler/byte_stream.hpp"
#include "compiler/cpu/loaded_object.hpp"
#include "compiler/cpu/object_files.hpp"
#include "compiler/cpu/shipped_code.hpp"
#include "compiler/cpu/tile_loop.hpp"
#include "compiler/ir/machine_code.hpp"
#include "compiler/ir/pass_runner.hpp"
#include "compiler/ir/remarks.hpp"

namespace plait::compiler::cpu {
namespace {

// Kernels reach the arena by 32-bit offsets.
constexpr uint64_t max_arena_bytes = uint64_t{1} << 30;

// What `generate_code` makes.
struct Generated {
  KernelLayout layout;
  std::vector<Bytes> object_files;

  void transfer(auto& stream) {
    stream(layout.axes, layout.width, layout.narrowest_lanes, layout.tiles, layout.has_barrier,
           layout.may_wait, layout.crosses_rows, layout.has_rows, layout.static_local_bytes,
           layout.bytes_per_slot, layout.item_cost);
    for (auto& file : stream.list(object_files)) stream(file);
  }
};

// Cuts across the outermost axis first, so that tiles keep long rows, and only at whole vectors
// while those are enough for the threads.
Size3 choose_tile_size(const Size3& global_size, const KernelLayout& layout, unsigned threads) {
  constexpr uint64_t tiles_per_thread = 32;
  Size3 size = global_size;
  size[layout.axes.planes] = 1;
  if (!layout.has_rows) size[layout.axes.rows] = 1;
  // In narrow tiles, the lines that a row gathers from are still cached when the next row comes.
  if (layout.crosses_rows) {
    size[layout.axes.lanes] =
        std::min<uint64_t>(size[layout.axes.lanes], std::max(layout.width.lanes, 16U));
  }
  if (threads == 1) return size;
  uint64_t wanted = divide_up(threads * tiles_per_thread, volume(global_size) / volume(size));
  const auto cut = [&](unsigned axis, uint64_t granule) {
    size[axis] = std::min(round_up(divide_up(size[axis], wanted), granule), global_size[axis]);
    wanted = divide_up(wanted, divide_up(global_size[axis], size[axis]));
  };
  const bool is_scarce = volume(global_size) < uint64_t{threads} * layout.width.items();
  if (layout.has_rows) cut(layout.axes.rows, is_scarce ? 1 : layout.width.rows);
  cut(layout.axes.lanes, is_scarce ? layout.narrowest_lanes : layout.width.lanes);
  return size;
}

}  // namespace

Bytes generate_code(const Module& module, size_t kernel, const LaunchFacts& facts,
                    const Target& target) {
  const Digest key = code_key(module, kernel, facts)
                         .with(target.processor)
                         .with(target.features)
                         .with(target.lanes)
                         .with(target.rows);
  return DiskCache::shared().find_or_make(key, [&] {
    Context context;
    CompiledKernel compiled = compile_kernel(context, module, kernel, facts, target);
    ByteWriter writer;
    Generated{compiled.layout, emit_object_files(compiled, target)}.transfer(writer);
    return writer.take();
  });
}

Digest code_key(const Module& module, size_t kernel, const LaunchFacts& facts) {
  return module.digest.with(kernel).with(facts.digest());
}

struct NativeKernel::State {
  using Entry = void(const std::byte*, const Tiling*, std::byte*, uint64_t, uint64_t);

  explicit State(const Generated& generated)
      : layout(generated.layout), object(generated.object_files, entry_name) {}

  KernelLayout layout;
  LoadedObject object;
  Entry* entry = reinterpret_cast<Entry*>(object.address());
};

NativeKernel::NativeKernel(const Module& module, size_t kernel, const LaunchFacts& facts,
                           const Target& target) {
  const ShippedCode* shipped = find_shipped_code(module, kernel, facts, target);
  const Bytes code =
      shipped != nullptr ? shipped->code : generate_code(module, kernel, facts, target);
  ByteReader reader(code);
  Generated generated;
  generated.transfer(reader);
  state_ = std::make_unique<State>(generated);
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
    tiling.tile_size = choose_tile_size(grid.global_size, layout, threads);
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

bool NativeKernel::may_wait() const {
  return state_->layout.may_wait;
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
  optimize_tiles(*compiled.module, *compiled.machine, compiled.unit, compiled.name);
  if (listing == Listing::Ir) return print_ir(*compiled.module);
  return emit_machine_code(*compiled.module, *compiled.machine,
                           llvm::CodeGenFileType::AssemblyFile);
}

}  // namespace plait::compiler::cpu
