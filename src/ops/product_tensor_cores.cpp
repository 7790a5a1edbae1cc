// Plans kernels/product_tensor_cores.hpp.
#include "ops/counting.hpp"
#include "ops/gpu_tiling.hpp"

namespace plait::ops {
namespace {

constexpr int stripe_bytes = 128;
constexpr int step_bytes = 32;  // The depth of one instruction.
constexpr int most_stages = 8;

// A type of the tensor cores that holds all values of `type`.
Type widened(Type type, Type other) {
  if (type == Type::U4) return Type::U8;
  if (type == Type::I4) return Type::I8;
  if (type == Type::F8E4M3 || type == Type::F8E5M2) return other == Type::BF16 ? other : Type::F16;
  return type;
}

// Not even a copy does so if its depth is one, or if it repeats one line.
bool can_lie_along_depth(const Tensor& operand) {
  const auto [lines, stride] = operand.rows();
  return lines.value == 1 || (operand.columns().size.value != 1 && stride.value != 0);
}

bool takes(const Target& target, const LineProduct& product, Type a, Type b) {
  if (target.sm < 75 || product.sum_type == Type::F64) return false;
  if (bits_of(a) != 16 && !(can_lie_along_depth(product.a) && can_lie_along_depth(product.b)))
    return false;
  if (is_integer(a)) return true;
  if (a != b) return false;
  return a == Type::F16 || (target.sm >= 80 && (a == Type::BF16 || product.allows_tf32));
}

std::string_view ptx_name(Type type) {
  switch (type) {
    case Type::F16:
      return "f16";
    case Type::BF16:
      return "bf16";
    case Type::F32:
      return "tf32";
    default:
      return is_unsigned(type) ? "u8" : "s8";
  }
}

// Only 16-bit operands can be read across their lines. Runs must be aligned to 16 bytes, and are
// read faster if aligned to 32, which repays a copy if each element is used often.
Tensor make_loadable(Plan& plan, const Tensor& operand, Type type, Extent uses) {
  const int alignment_bits = uses.value >= 4096 && !uses.varies ? 256 : 128;
  const bool along_depth = is_along_depth(operand) || bits_of(type) != 16;
  const size_t adjacent = operand.rank() - (along_depth ? 1 : 2);
  bool is_loadable = operand.type == type && operand.offset.value % 16 == 0;
  for (size_t axis = 0; axis < operand.rank(); ++axis) {
    const auto [size, stride] = operand.dimensions[axis];
    if (size.value == 1) continue;
    is_loadable &=
        axis == adjacent ? stride.value == 1 : stride.value * bits_of(type) % alignment_bits == 0;
  }
  return is_loadable ? operand : repack(plan, operand, type, along_depth);
}

int stage_bytes(const TileShape& tile) {
  return (tile.rows + tile.columns) * stripe_bytes;
}

std::vector<TileShape> possible_tiles(const Target& target, const LineProduct& product) {
  const int size = bits_of(product.a.type) / 8;
  const bool is_hopper = target.sm == 90;
  std::vector<TileShape> tiles;
  for (const int rows : {128, 64}) {
    for (const int columns : {256, 192, 128, 64, 32, 16}) {
      if ((columns > 128 && !is_hopper) || (columns < 64 && !is_along_depth(product.b))) continue;
      // Narrow tiles are held back by reading `a` from shared memory.
      const double rate = (is_hopper ? 4096.0 : 2048.0) / size * std::min(1.0, columns / 96.0);
      const TileShape tile{rows, columns, stripe_bytes / size, rate};
      const int64_t staged_bytes = (rows + 8) * (columns + 8) * sizeof(float);
      if (std::max<int64_t>(staged_bytes, 2 * stage_bytes(tile)) <= target.shared_bytes)
        tiles.push_back(tile);
    }
  }
  return tiles;
}

void declare_warp_instruction(KernelSource& kernel, const Target& target,
                              const LineProduct& product) {
  const int depth = 8 * step_bytes / bits_of(product.a.type);
  const bool is_whole = is_integer(product.sum_type);
  const std::string shape = target.sm >= 80 ? fmt::format("m16n8k{}", depth)
                            : is_whole      ? "m8n8k16"
                                            : "m16n8k8";
  kernel.macro("TENSOR_CORES", "\"tensor_cores_warp.hpp\"");
  kernel.macro("MMA", fmt::format("\"mma.sync.aligned.{0}.row.col.{1}.{2}.{3}.{1}\"", shape,
                                  is_whole ? "s32" : "f32", ptx_name(product.a.type),
                                  ptx_name(product.b.type)));
}

void declare_hopper_instruction(KernelSource& kernel, const LineProduct& product, int columns) {
  std::vector<std::string> places;
  std::vector<std::string> bindings;
  for (int sum = 0; sum < columns / 2; ++sum) {
    places.push_back(fmt::format("%{}", sum));
    bindings.push_back(fmt::format("\"+r\"(d[{}])", sum));
  }
  // It adds to the sums, negates neither operand, and transposes those that lie across the depth.
  const bool is_whole = is_integer(product.sum_type);
  std::string choices = is_whole ? "1" : "1, 1, 1";
  if (bits_of(product.a.type) == 16) {
    choices += fmt::format(", {:d}, {:d}", !is_along_depth(product.a), !is_along_depth(product.b));
  }
  kernel.macro("TENSOR_CORES", "\"tensor_cores_hopper.hpp\"");
  kernel.macro("MMA_SUMS", fmt::to_string(fmt::join(bindings, ", ")));
  kernel.macro(
      "MMA",
      fmt::format("\"wgmma.mma_async.sync.aligned.m64n{}k{}.{}.{}.{} {{{}}}, %[a], %[b], {};\"",
                  columns, 8 * step_bytes / bits_of(product.a.type), is_whole ? "s32" : "f32",
                  ptx_name(product.a.type), ptx_name(product.b.type), fmt::join(places, ", "),
                  choices));
}

// A stage is refilled once all warps have left it, which wgmma lets them know a step later.
void declare_stages(KernelSource& kernel, const Target& target, const LineProduct& product,
                    const GpuTiling& tiling) {
  const int busy = target.sm == 90 ? 2 : 1;
  // Where there are groups to spare, two on a multiprocessor hide each other's start and end.
  const int64_t half = target.shared_bytes / 2 - 1024;
  const bool pairs = tiling.groups > target.units && half / stage_bytes(tiling.tile) > busy;
  int stages = std::min<int64_t>((pairs ? half : target.shared_bytes) / stage_bytes(tiling.tile),
                                 most_stages);
  const int64_t steps = tiling.split_depth / tiling.tile.slab_depth;
  const bool holds_all = steps <= stages && !product.depth().varies;
  kernel.constant("stages", holds_all ? steps : stages);
  kernel.constant("stages_ahead", holds_all ? steps : stages - busy);
}

}  // namespace

bool multiply_on_tensor_cores(Plan& plan, LineProduct product) {
  const Target& target = plan.target();
  const Type a = widened(product.a.type, product.b.type);
  const Type b = widened(product.b.type, product.a.type);
  if (!takes(target, product, a, b)) return false;
  product.a = make_loadable(plan, product.a, a, product.columns());
  product.b = make_loadable(plan, product.b, b, product.rows());

  GpuTiling tiling = choose_tiling(target, product, possible_tiles(target, product));
  const LineProduct mirrored = product.mirrored();
  const GpuTiling other = choose_tiling(target, mirrored, possible_tiles(target, mirrored));
  const bool is_tie = other.cycles == tiling.cycles;
  if (is_tie ? is_along_rows(product.c) : other.cycles < tiling.cycles) {
    product = mirrored;
    tiling = other;
  }

  const TileShape& tile = tiling.tile;
  const bool is_hopper = target.sm == 90;
  const int warp_rows = is_hopper || tile.columns < 64 ? 16 : 32;
  const int warp_columns = is_hopper ? tile.columns : std::min(tile.columns, 64);
  const int threads = target.warp * (tile.rows / warp_rows) * (tile.columns / warp_columns);
  KernelSource kernel(target, "product_tensor_cores.hpp", threads);
  if (is_hopper) {
    declare_hopper_instruction(kernel, product, tile.columns);
  } else {
    declare_warp_instruction(kernel, target, product);
  }
  declare_stages(kernel, target, product, tiling);
  kernel.constant("warp_rows", warp_rows);
  kernel.constant("warp_columns", warp_columns);
  kernel.constant("lanes", tiling.splits == 1 && bits_of(product.c.type) <= 16 ? 8 : 4);
  kernel.flag("c_is_along_rows", is_along_rows(product.c));
  launch_tiles(plan, kernel, product, tiling);
  return true;
}

}  // namespace plait::ops
