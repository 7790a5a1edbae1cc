#include "ops/sequential.hpp"

#include "ops/chunked_kernel.hpp"
#include "ops/counting.hpp"
#include "ops/views.hpp"

namespace plait::ops {
namespace {

using Aspect = Misfit::Aspect;

// Shares out the columns, each of which one thread takes through all rows.
ChunkedKernel by_columns(const Plan& plan, std::string_view file, const Tensor& written,
                         const Tensor& read) {
  for (const Tensor* tensor : {&written, &read}) expect_plain(*tensor, "an operand");
  // A row's stride still decides how wide the vectors may be.
  const Tensor first_row = sliced(written, written.rank() - 2, 0, 1);
  return {plan.target(), file, {&first_row, &written, &read}};
}

}  // namespace

void sum_prefixes(Plan& plan, const Tensor& source, const Tensor& result) {
  expect_plain(source, "the source");
  expect_plain(result, "the result");
  expect_same_shape(source, "the source", result, "the result");
  KernelSource kernel(plan.target(), "sum_prefixes.hpp", plan.target().warp);
  kernel.size("columns", source.columns().size);
  kernel.reads("source", source.as_rows());
  kernel.writes("result", result.as_rows());
  plan.launch(kernel, source.as_rows().planes().value);
}

void solve_triangular(Plan& plan, const Tensor& lower, const Tensor& given, const Tensor& result) {
  expect_plain(lower, "the triangle");
  expect_same_shape(given, "the right-hand side", result, "the result");
  std::vector<int64_t> square = given.shape();
  square.back() = given.rows().size.value;
  expect(lower.shape() == square, Aspect::Shape,
         "The triangle {} does not suit the right-hand side {}.", lower.shape(), given.shape());
  ChunkedKernel kernel = by_columns(plan, "solve_triangular.hpp", result, given);
  kernel.size("order", given.rows().size);
  kernel.reads("lower", lower);
  kernel.reads("given", given);
  kernel.writes("result", result);
  kernel.add_to(plan);
}

void add_rows(Plan& plan, const Tensor& rows, const Tensor& indices, const Tensor& table) {
  expect(indices.type == Type::I32 || indices.type == Type::I64, Aspect::Type,
         "The indices are {}, not I64 or I32.", name_of(indices.type));
  expect(table.rank() == 2 && indices.rank() == 1 &&
             rows.shape() == std::vector{indices.shape()[0], table.shape()[1]},
         Aspect::Shape, "The rows {} do not suit the indices {} and the table {}.", rows.shape(),
         indices.shape(), table.shape());
  ChunkedKernel kernel = by_columns(plan, "add_rows.hpp", table, rows);
  kernel.size("given_rows", rows.rows().size);
  kernel.size("table_rows", table.rows().size);
  kernel.reads("given", rows);
  kernel.reads("indices", indices.as_rows());
  kernel.writes("table", table);
  kernel.add_to(plan);
}

}  // namespace plait::ops
