#include "ops/set_rows.hpp"

#include "ops/chunked_kernel.hpp"

namespace plait::ops {
namespace {

using enum Misfit::Aspect;

void check(const Tensor& rows, const Tensor& indices, const Tensor& destination) {
  expect(rows.rank() == 4 && destination.rank() == 4 && indices.rank() == 3, Rank,
         "The rows, the data and the indices have ranks {}, {} and {}, not 4, 4 and 3.",
         rows.rank(), destination.rank(), indices.rank());
  expect_plain(rows, "the rows");
  expect_encodable(destination, "the data");
  expect(indices.type == ops::Type::I64 || indices.type == ops::Type::I32, Type,
         "The indices are {}, not I64 or I32.", name_of(indices.type));
  const std::vector<int64_t> r = rows.shape();
  const std::vector<int64_t> d = destination.shape();
  const std::vector<int64_t> i = indices.shape();
  expect(r[0] == d[0] && r[1] == d[1] && r[3] == d[3], Shape,
         "The rows {} and the data {} may differ only in their third dimension.", r, d);
  expect(r[0] % i[0] == 0 && r[1] % i[1] == 0 && r[2] == i[2], Shape,
         "The indices {} need one entry for each of the rows {}, in batches that divide theirs.", i,
         r);
}

// With a plane for each of the rows', through dimensions of stride zero.
Tensor repeated(Tensor indices, const Tensor& rows) {
  const std::vector<Dimension> given = std::exchange(indices.dimensions, {});
  for (const size_t axis : {0, 1}) {
    const Extent size = rows.dimensions[axis].size;
    const Extent repeats{size.value / given[axis].size.value,
                         size.varies || given[axis].size.varies};
    indices.dimensions.insert(indices.dimensions.end(), {{repeats, 0}, given[axis]});
  }
  indices.dimensions.insert(indices.dimensions.end(), {given[2], {}});
  return indices;
}

}  // namespace

void set_rows(Plan& plan, const Tensor& rows, const Tensor& indices, const Tensor& destination,
              BadIndex bad_index) {
  check(rows, indices, destination);
  Tensor stored = destination;
  stored.dimensions[2].size = rows.rows().size;
  ChunkedKernel kernel(plan.target(), "set_rows.hpp", {&stored, &rows});
  kernel.reads("source", rows);
  kernel.reads("indices", repeated(indices, rows));
  kernel.writes("destination", destination);
  kernel.size("destination_rows", destination.rows().size);
  if (bad_index == BadIndex::FailsRun) {
    kernel.writes("report", plan.report([count = destination.rows().size.value](int64_t index) {
      return fmt::format("The row index {} is outside the data's {} rows. That row was left out.",
                         index, count);
    }));
  }
  kernel.add_to(plan);
}

}  // namespace plait::ops
