#include "ops/attention.hpp"

#include "ops/counting.hpp"

namespace plait::ops {
namespace {

using Aspect = Misfit::Aspect;

constexpr int64_t size_multiple = 8;
constexpr int64_t largest_size = 576;
constexpr int64_t most_splits = 64;

void expect_operand(const Tensor& tensor, std::string_view name, bool may_be_quantized = false) {
  expect(tensor.rank() == 4, Aspect::Rank, "The rank of {} is {}, not 4.", name, tensor.rank());
  const Type type = tensor.type;
  expect(type == Type::F32 || type == Type::F16 || type == Type::BF16 ||
             (may_be_quantized && is_quantized(type) && !tensor.is_in_panels),
         Aspect::Type, "Attention does not take {} for {}.", name_of(type), name);
  expect_whole_blocks(tensor, name);
}

void check(const Attention& it) {
  expect_operand(it.queries, "the queries");
  expect_operand(it.keys, "the keys", true);
  expect_operand(it.values, "the values", true);
  expect_operand(it.result, "the result");
  const std::vector<int64_t> q = it.queries.shape();
  const std::vector<int64_t> k = it.keys.shape();
  const std::vector<int64_t> v = it.values.shape();
  expect(q[0] % k[0] == 0 && q[1] % k[1] == 0 && q[3] == k[3] &&
             v == std::vector{k[0], k[1], k[2], v[3]} &&
             it.result.shape() == std::vector{q[0], q[1], q[2], v[3]},
         Aspect::Shape, "The queries {}, keys {} and values {} do not give the result {}.", q, k, v,
         it.result.shape());
  for (const int64_t size : {k[3], v[3]}) {
    expect(size % size_multiple == 0 && size <= largest_size, Aspect::Shape,
           "The size of a head is {}, but must be a multiple of {} up to {}.", size, size_multiple,
           largest_size);
  }
  if (it.mask) {
    expect_operand(*it.mask, "the mask");
    const std::vector<int64_t> m = it.mask->shape();
    expect(q[0] % m[0] == 0 && q[1] % m[1] == 0 && m[2] >= q[2] && m[3] == k[2], Aspect::Shape,
           "The mask {} does not suit the queries {} and the keys {}.", m, q, k);
  }
  expect(!it.sinks || (it.sinks->type == Type::F32 && it.sinks->shape() == std::vector{q[1]}),
         Aspect::Shape, "The sinks are not one F32 for each of {} heads.", q[1]);
}

// A kernel, and how its groups share the queries of one head of keys.
struct Choice {
  KernelSource kernel;
  int64_t tiles;
  int64_t wanted_groups;  // With fewer, the keys are split.
  int64_t granule;        // Of keys in a split.
};

Choice stream_on_cpu(const Target& target, const Attention& it, int64_t shared_heads) {
  const int lanes = target.vector_bytes / 4;
  const int tile_rows = fitting_power(shared_heads, 4);
  const int group_rows = padded(std::min<int64_t>(shared_heads, 16), tile_rows);
  const int64_t value_vectors = pieces(it.values.columns().size.value, lanes);
  int tile_vectors = std::min(target.vector_registers() / 2 / tile_rows, 8);
  while (value_vectors % tile_vectors != 0) --tile_vectors;
  KernelSource kernel(target, "attention_stream.hpp", 1);
  kernel.constant("lanes", lanes);
  kernel.constant("tile_rows", tile_rows);
  kernel.constant("tile_vectors", tile_vectors);
  kernel.constant("group_rows", group_rows);
  return {kernel, it.queries.rows().size.value * pieces(shared_heads, group_rows),
          target.units == 1 ? 1 : 4 * target.units, 128};
}

Choice tiles_on_cpu(const Target& target, int64_t rows) {
  const int lanes = target.vector_bytes / 4;
  KernelSource kernel(target, "attention_tiles.hpp", 1);
  kernel.constant("lanes", lanes);
  kernel.constant("group_rows", 3 * lanes);
  return {kernel, pieces(rows, 3 * lanes), 2 * target.units, 256};
}

Choice warps_on_gpu(const Target& target, const Attention& it, int64_t rows) {
  constexpr int group_rows = 64;
  const int64_t size = std::max(it.keys.columns().size.value, it.values.columns().size.value);
  const int block_keys = size <= 128 ? 64 : size <= 256 ? 32 : 16;
  KernelSource kernel(target, "attention_warps.hpp", 2 * group_rows);
  kernel.constant("group_rows", group_rows);
  kernel.constant("block_keys", block_keys);
  return {kernel, pieces(rows, group_rows), (rows <= 16 ? 4 : 1) * target.units, block_keys};
}

void declare_queries(KernelSource& kernel, const Attention& it, int64_t shared_heads) {
  kernel.constant("shared_heads", shared_heads);
  kernel.constant("value_size", it.values.columns().size.value);
  kernel.size("heads", it.queries.dimensions[1].size);
  kernel.size("tokens", it.queries.rows().size);
}

void declare_result(KernelSource& kernel, const Attention& it) {
  kernel.writes("result", it.result);
  if (it.sinks) kernel.reads("sinks", it.sinks->as_rows());
}

// Dimensions of stride zero give the keys and values a plane for each sequence, and the mask one
// for each head too.
void declare_operands(KernelSource& kernel, const Attention& it) {
  const auto repeat = [&](Tensor tensor, size_t axis, size_t place) {
    const Extent repeats = it.queries.dimensions[axis].size / tensor.dimensions[axis].size;
    tensor.dimensions.insert(tensor.dimensions.begin() + place, {repeats, 0});
    return tensor;
  };
  kernel.constant("key_size", it.keys.columns().size.value);
  kernel.size("length", it.keys.rows().size);
  kernel.reads("queries", it.queries);
  kernel.reads("keys", repeat(it.keys, 0, 1));
  kernel.reads("values", repeat(it.values, 0, 1));
  if (it.mask) kernel.reads("mask", repeat(repeat(*it.mask, 1, 1), 0, 0));
  kernel.real("scale", it.scale);
  if (it.max_bias > 0) kernel.real("max_bias", it.max_bias);
  if (it.soft_cap != 0) kernel.real("soft_cap", it.soft_cap);
}

}  // namespace

void attend(Plan& plan, const Attention& attention) {
  check(attention);
  const Target& target = plan.target();
  const std::vector<int64_t> shape = attention.queries.shape();
  const int64_t key_heads = attention.keys.dimensions[1].size.value;
  const int64_t shared_heads = shape[1] / key_heads;
  const int64_t rows = shape[2] * shared_heads;
  auto [kernel, tiles, wanted_groups, granule] =
      target.is_gpu() ? warps_on_gpu(target, attention, rows)
      : shape[2] == 1 || 3 * rows <= target.vector_bytes
          ? stream_on_cpu(target, attention, shared_heads)
          : tiles_on_cpu(target, rows);
  declare_queries(kernel, attention, shared_heads);
  declare_operands(kernel, attention);

  // Which kernels run does not depend on the length, so a growing context compiles nothing.
  const int64_t tasks = shape[0] * key_heads * tiles;
  const Extent length = attention.keys.rows().size;
  if (tasks >= wanted_groups) {
    kernel.size("splits", 1);
    kernel.size("split_length", length);
    declare_result(kernel, attention);
    return plan.launch(kernel, tasks);
  }
  const int64_t wanted_splits = std::min(pieces(wanted_groups, tasks), most_splits);
  const Extent split_length{padded(pieces(length.value, wanted_splits), granule), true};
  const Extent splits{pieces(length.value, split_length.value), true};
  const Extent queries = attention.queries.as_rows().planes();
  const Tensor parts = plan.scratch(Tensor::packed(
      Type::F32, {queries, splits, attention.values.columns().size.value + size_multiple}));
  kernel.size("splits", splits);
  kernel.size("split_length", split_length);
  kernel.writes("new_parts", parts);
  plan.launch(kernel, tasks * splits.value);

  KernelSource join(target, "attention_join.hpp", target.is_gpu() ? 64 : 1);
  join.constant("lanes", target.is_gpu() ? 2 : size_multiple);
  declare_queries(join, attention, shared_heads);
  join.size("splits", splits);
  join.reads("parts", parts);
  declare_result(join, attention);
  plan.launch(join, queries.value);
}

}  // namespace plait::ops
