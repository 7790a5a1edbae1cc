#include "ops/sort.hpp"

#include "ops/counting.hpp"
#include "ops/views.hpp"

namespace plait::ops {
namespace {

constexpr int first_run = 256;
constexpr int gpu_threads = 256;
constexpr int cpu_items_per_group = 256;

}  // namespace

void sort_indices(Plan& plan, const Tensor& values, const Tensor& indices, SortOrder order) {
  expect_plain(values, "the values");
  const Extent columns = values.columns().size;
  const Extent wanted = indices.columns().size;
  expect_same_shape(sliced(values, values.rank() - 1, 0, std::min(wanted.value, columns.value)),
                    "the values that are wanted", indices, "the indices");
  expect(is_integer(indices.type) && columns.value <= INT32_MAX, Misfit::Aspect::Type,
         "Indices of type {} cannot number {} columns.", name_of(indices.type), columns.value);

  const bool is_gpu = plan.target().is_gpu();
  const Extent rows = values.as_rows().planes();
  Tensor from = values;
  Tensor spare;
  for (int64_t run = first_run;; run *= 2) {
    const bool is_last = run >= columns.value;
    Tensor to = is_last ? indices : spare;
    if (to.rank() == 0) to = plan.scratch(Tensor::packed(Type::U64, {rows, columns}));
    KernelSource kernel(plan.target(), "sort.hpp", is_gpu ? gpu_threads : 1);
    kernel.constant("items_per_thread", is_gpu ? 1 : cpu_items_per_group);
    kernel.constant("lanes", is_gpu ? 1 : plan.target().vector_bytes / 4);
    kernel.flag("is_first", run == first_run);
    kernel.flag("is_last", is_last);
    kernel.flag("falls", order == SortOrder::Falling);
    kernel.size("run", {run, true});
    kernel.size("rows", rows);
    kernel.size("columns", columns);
    kernel.size("wanted", wanted);
    kernel.reads("from", from.as_rows());
    kernel.writes("to", to.as_rows());
    plan.launch(kernel,
                pieces(rows.value * columns.value, is_gpu ? gpu_threads : cpu_items_per_group));
    if (is_last) return;
    if (run != first_run) spare = from;
    from = to;
  }
}

}  // namespace plait::ops
