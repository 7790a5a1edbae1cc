// Operations that move elements.
#include "api/ggml/operations/operations.hpp"
#include "ops/convert.hpp"
#include "ops/get_rows.hpp"
#include "ops/sequential.hpp"
#include "ops/set_rows.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using ops::Extent;
using ops::Tensor;
using enum ops::Misfit::Aspect;

Extent varying(int64_t size) {
  return {size, size != 1};
}

// Takes the elements of both in order, whatever their shapes.
void copy(Node& node) {
  const abi::Tensor& source = node.raw_source(0);
  if (node.has_source(1)) node.raw_source(1);  // The destination, of which the result is a view.
  const bool keeps_bits = source.type == node.raw().type;
  Tensor from = keeps_bits ? node.in_words(source) : node.source(0);
  Tensor to = keeps_bits ? node.in_words(node.raw()) : node.result();
  const auto can_take_shape = [](const Tensor& it, const Tensor& other) {
    return is_packed(it) && other.columns().size.value % block_size(it.type) == 0;
  };
  if (from.shape() != to.shape()) {
    if (can_take_shape(to, from)) {
      to = reshaped(to, sizes_of(from));
    } else {
      if (!can_take_shape(from, to)) {
        const ops::Type type = is_quantized(from.type) ? ops::Type::F32 : from.type;
        const Tensor packed = node.plan().scratch(Tensor::packed(type, sizes_of(from)));
        convert(node.plan(), std::exchange(from, packed), packed);
      }
      from = reshaped(from, sizes_of(to));
    }
  }
  if (is_integer(to.type) && !is_integer(from.type))
    return evaluate(node.plan(), call("trunc", from), to);
  convert(node.plan(), from, to);
}

void concatenate(Node& node) {
  const auto dimension = static_cast<uint32_t>(node.integer(0));
  ops::expect(dimension < 4, Attribute, "There is no dimension {}.", dimension);
  const size_t axis = axis_of(dimension);
  int64_t first = 0;
  for (const size_t index : {0, 1}) {
    if (is_empty(*node.raw().src[index])) continue;
    const Tensor part = node.in_words(node.raw_source(index));
    const Extent size = part.dimensions[axis].size;
    convert(node.plan(), part, sliced(node.in_words(node.raw()), axis, first, size));
    first += size.value;
  }
}

// `large` with each dimension as two: the copies of `small`, and the positions in one.
Tensor in_tiles(Tensor large, const Tensor& small) {
  for (size_t axis = 4; axis-- > 0;) large = split(large, axis, small.dimensions[axis].size);
  return large;
}

void repeat(Node& node) {
  Tensor from = node.in_words(node.raw_source(0));
  const Tensor to = in_tiles(node.in_words(node.raw()), from);
  for (size_t axis = 0; axis < 8; axis += 2) from = repeated(from, axis, to.dimensions[axis].size);
  convert(node.plan(), from, to);
}

void sum_repeats(Node& node) {
  const Tensor result = node.result();
  ops::expect(!is_integer(result.type), Type, "It does not take integers.");
  const Tensor tiles = arranged(in_tiles(node.source(0), result), {1, 3, 5, 7, 0, 2, 4, 6});
  std::vector<Extent> sizes = sizes_of(tiles);
  const Tensor gathered = node.plan().scratch(Tensor::packed(ops::Type::F32, sizes));
  convert(node.plan(), tiles, gathered);
  sizes[4] = sizes[4] * sizes[5] * sizes[6] * sizes[7];
  evaluate(node.plan(), ops::Formula(reshaped(gathered, std::span(sizes).first(5))).row_sum(),
           repeated(result, 4, 1));
}

// Copies the first source to the result, and returns the part of that which the second changes.
Tensor part_to_change(Node& node) {
  if (node.integer(4) == 0)
    convert(node.plan(), node.in_words(node.raw_source(0)), node.in_words(node.raw()));
  node.raw_source(0);
  Tensor part = node.result();
  expect_plain(part, "the result");
  const int bytes = block_bytes(part.type);
  const std::vector<Extent> sizes = sizes_of(node.source(1));
  part.dimensions.back().size = sizes.back();
  for (const size_t dimension : {1, 2, 3}) {
    const size_t axis = axis_of(dimension);
    part.dimensions[axis] = {sizes[axis], {node.integer(dimension - 1) / bytes, true}};
  }
  ops::expect(node.integer(3) >= 0 && node.integer(3) + part.bytes() <= node.result().bytes(),
              Attribute, "The part to change lies outside the result.");
  part.offset.value += node.integer(3);
  return part;
}

void accumulate(Node& node) {
  const Tensor part = part_to_change(node);
  evaluate(node.plan(), part + node.value(1), part);
}

// Fills `to` with copies of `from`, of which one starts at `shifts`.
void copy_around(ops::Plan& plan, const Tensor& from, const Tensor& to,
                 const std::array<int64_t, 4>& shifts, size_t axis = 0) {
  if (axis == shifts.size()) return convert(plan, from, to);
  const int64_t period = from.dimensions[axis].size.value;
  const int64_t size = to.dimensions[axis].size.value;
  ops::expect(size <= 4 * period, Shape, "It would wrap around more than four times.");
  for (int64_t done = 0; done < size;) {
    const int64_t first = ((done - shifts[axis]) % period + period) % period;
    const Extent count = varying(std::min(period - first, size - done));
    copy_around(plan, sliced(from, axis, first, count), sliced(to, axis, done, count), shifts,
                axis + 1);
    done += count.value;
  }
}

void roll(Node& node) {
  copy_around(node.plan(), node.source(0), node.result(),
              {node.integer(3), node.integer(2), node.integer(1), node.integer(0)});
}

void pad(Node& node) {
  const Tensor source = node.source(0);
  Tensor inner = node.result();
  std::array<int64_t, 4> before{};
  for (size_t dimension = 0; dimension < 4; ++dimension) {
    const size_t axis = axis_of(dimension);
    before[axis] = node.integer(2 * dimension);
    ops::expect(before[axis] >= 0 && node.integer(2 * dimension + 1) >= 0, Attribute,
                "Its padding is negative.");
    inner = sliced(inner, axis, before[axis], source.dimensions[axis].size);
  }
  if (node.integer(8) != 0) return copy_around(node.plan(), source, node.result(), before);
  evaluate(node.plan(), 0.0F, node.result());
  convert(node.plan(), source, inner);
}

void gather_rows(Node& node) {
  const Tensor table = node.source(0);
  const bool has_fixed_columns = is_weight(node.raw_source(0)) || is_quantized(table.type);
  const auto fixed = [&](const Tensor& it) {
    return has_fixed_columns ? with_fixed_columns(it) : it;
  };
  get_rows(node.plan(), fixed(table), arranged(node.source(1), {1, 2, 3}), fixed(node.result()));
}

void sum_gathered_rows(Node& node) {
  const Tensor rows = node.source(0);
  const Tensor indices = node.source(1);
  ops::expect(indices.as_rows().planes().value == 1, Shape, "Its indices are not one row.");
  evaluate(node.plan(), 0.0F, node.result());
  add_rows(node.plan(), arranged(rows, {2, 3}), arranged(indices, {3}),
           arranged(node.result(), {2, 3}));
}

void scatter_rows(Node& node) {
  node.raw_source(2);  // The destination, of which the result is a view.
  set_rows(node.plan(), with_fixed_columns(node.source(0)), arranged(node.source(1), {1, 2, 3}),
           with_fixed_columns(node.result()), ops::BadIndex::IsSkipped);
}

constexpr auto operations = std::to_array<Operation>({
    {"CPY", copy},
    {"CONT", copy},
    {"DUP", copy},
    {"CONCAT", concatenate},
    {"REPEAT", repeat},
    {"REPEAT_BACK", sum_repeats},
    {"SET", +[](Node& it) { convert(it.plan(), it.source(1), part_to_change(it)); }},
    {"ACC", accumulate},
    {"ROLL", roll},
    {"PAD", pad},
    {"GET_ROWS", gather_rows},
    {"GET_ROWS_BACK", sum_gathered_rows},
    {"SET_ROWS", scatter_rows},
});

}  // namespace

Operations copy_operations() {
  return operations;
}

}  // namespace plait::ggml
