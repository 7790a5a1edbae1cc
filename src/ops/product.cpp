#include "ops/convert.hpp"
#include "ops/counting.hpp"
#include "ops/line_product.hpp"

namespace plait::ops {
namespace {

using Aspect = Misfit::Aspect;

int64_t largest_magnitude(Type type) {
  return is_unsigned(type) ? (1 << bits_of(type)) - 1 : 1 << (bits_of(type) - 1);
}

void check_shapes(const Product& product) {
  const std::vector<int64_t> a = product.a.shape();
  const std::vector<int64_t> b = product.b.shape();
  const std::vector<int64_t> c = product.c.shape();
  expect(a.size() >= 2 && a.size() == b.size() && a.size() == c.size(), Aspect::Rank,
         "The matrices of a product need one rank of at least 2, but have {}, {} and {}.", a.size(),
         b.size(), c.size());
  const size_t row = a.size() - 2;
  const auto has_batches_of_c = [&](const auto& it) {
    return std::equal(it.begin(), it.begin() + row, c.begin());
  };
  expect(has_batches_of_c(a) && has_batches_of_c(b) && a.back() == b[row] && a[row] == c[row] &&
             b.back() == c.back(),
         Aspect::Shape, "After any transposing, {} times {} does not give {}.", a, b, c);
  if (product.scaling)
    expect_same_shape(product.scaling->addend, "the addend", product.c, "the result");
}

Type check_types(const Product& product) {
  expect_plain(product.a, "the first operand");
  expect_plain(product.b, "the second operand");
  expect_plain(product.c, "the result");
  if (product.scaling) expect_plain(product.scaling->addend, "the addend");
  const Type a = product.a.type;
  const Type b = product.b.type;
  if (!is_integer(a) && !is_integer(b)) {
    return a == Type::F64 || b == Type::F64 || product.c.type == Type::F64 ? Type::F64 : Type::F32;
  }
  expect(is_integer(a) && is_integer(b) && bits_of(a) <= 8 && bits_of(b) <= 8, Aspect::Type,
         "The operands are {} and {}, but must both be real, or integers of at most 8 bits.",
         name_of(a), name_of(b));
  const int64_t depth = product.a.columns().size.value;
  const int64_t limit = INT32_MAX / (largest_magnitude(a) * largest_magnitude(b));
  expect(depth <= limit, Aspect::Shape,
         "A sum of {} products of {} and {} could overflow 32 bits. The limit is {}.", depth,
         name_of(a), name_of(b), limit);
  return Type::I32;
}

Type factor_type(const LineProduct& product) {
  const Type result = product.c.type;
  const Type addend = product.scaling->addend.type;
  if (is_integer(product.sum_type) && is_integer(result) && is_integer(addend)) return Type::I64;
  const auto exceeds_f32 = [](Type type) { return bits_of(type) >= (is_integer(type) ? 32 : 64); };
  const bool is_wide = product.sum_type == Type::F64 || exceeds_f32(result) || exceeds_f32(addend);
  return is_wide ? Type::F64 : Type::F32;
}

// So few lines reuse too little for packing or tiles to pay.
bool suits_dots(const Target& target, const LineProduct& product) {
  const int64_t most_rows = target.is_gpu() ? 4 : 8;
  const int64_t least_depth = target.is_gpu() ? 256 : 16 * product.rows().value;
  return product.rows().value <= std::min(most_rows, product.columns().value) &&
         product.depth().value >= least_depth && has_adjacent_depth(product.b);
}

}  // namespace

LineProduct LineProduct::mirrored() const {
  LineProduct other = *this;
  std::swap(other.a, other.b);
  other.c = c.transposed();
  if (scaling) other.scaling->addend = scaling->addend.transposed();
  return other;
}

void LineProduct::declare_operands(KernelSource& kernel) const {
  kernel.flag("a_is_along_depth", is_along_depth(a));
  kernel.flag("b_is_along_depth", is_along_depth(b));
  kernel.size("planes", a.planes());
  kernel.size("rows", rows());
  kernel.size("columns", columns());
  kernel.size("depth", depth());
  kernel.reads("a", a);
  kernel.reads("b", b);
}

void LineProduct::declare_result(KernelSource& kernel) const {
  kernel.type("SumType", sum_type);
  kernel.writes("c", c);
  if (!scaling) return;
  kernel.reads("addend", scaling->addend);
  kernel.scalar("alpha", scaling->alpha, factor_type(*this));
  kernel.scalar("beta", scaling->beta, factor_type(*this));
}

bool is_along_depth(const Tensor& operand) {
  if (operand.rows().size.value == 1) return true;
  return operand.columns().size.value != 1 &&
         operand.columns().stride.value <= operand.rows().stride.value;
}

bool has_adjacent_depth(const Tensor& operand) {
  return operand.columns().stride.value == 1 || operand.columns().size.value == 1;
}

Tensor repack(Plan& plan, const Tensor& operand, Type type, bool along_depth) {
  Tensor source = along_depth ? operand : operand.transposed();
  Tensor copy{type, source.dimensions};
  copy.dimensions.back().stride = 1;
  Extent stride = copy.columns().size;
  stride.value = padded(stride.value, 256 / bits_of(type));
  for (size_t axis = copy.rank() - 1; axis-- > 0;) {
    // A plane that is repeated is copied once.
    if (source.dimensions[axis].stride.value == 0) continue;
    copy.dimensions[axis].stride = std::exchange(stride, stride * copy.dimensions[axis].size);
  }
  copy = plan.scratch(copy);
  Tensor distinct = copy;
  for (size_t axis = 0; axis < copy.rank(); ++axis) {
    if (copy.dimensions[axis].stride.value != 0) continue;
    source.dimensions[axis].size = distinct.dimensions[axis].size = 1;
  }
  convert(plan, source, distinct);
  return along_depth ? copy : copy.transposed();
}

void multiply(Plan& plan, Product product) {
  check_shapes(product);
  const Type sum_type = check_types(product);
  product.b = product.b.transposed();
  const LineProduct lines{std::move(product), sum_type};
  for (const LineProduct& candidate : {lines, lines.mirrored()}) {
    if (suits_dots(plan.target(), candidate)) return multiply_as_dots(plan, candidate);
  }
  plan.target().is_gpu() ? multiply_on_gpu(plan, lines) : multiply_on_cpu(plan, lines);
}

}  // namespace plait::ops
