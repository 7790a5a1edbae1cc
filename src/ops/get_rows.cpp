#include "ops/get_rows.hpp"

#include "ops/chunked_kernel.hpp"

namespace plait::ops {

void get_rows(Plan& plan, const Tensor& table, const Tensor& indices, const Tensor& result) {
  using Aspect = Misfit::Aspect;
  expect(table.rank() == 4 && result.rank() == 4 && indices.rank() == 3, Aspect::Rank,
         "The table, the result and the indices have ranks {}, {} and {}, not 4, 4 and 3.",
         table.rank(), result.rank(), indices.rank());
  expect_not_complex(table, "the table");
  expect_whole_blocks(table, "the table");
  expect_plain(result, "the result");
  expect(indices.type == Type::I64 || indices.type == Type::I32, Aspect::Type,
         "The indices are {}, not I64 or I32.", name_of(indices.type));
  const std::vector<int64_t> t = table.shape();
  const std::vector<int64_t> i = indices.shape();
  expect(t[0] == i[0] && t[1] == i[1] && result.shape() == std::vector{i[0], i[1], i[2], t[3]},
         Aspect::Shape, "The table {} and the indices {} do not give the result {}.", t, i,
         result.shape());

  Tensor column = indices;
  column.dimensions.emplace_back();
  ChunkedKernel kernel(plan.target(), "get_rows.hpp", {&result, &table});
  kernel.reads("table", table);
  kernel.reads("indices", column);
  kernel.writes("result", result);
  kernel.size("table_rows", table.rows().size);
  kernel.add_to(plan);
}

}  // namespace plait::ops
