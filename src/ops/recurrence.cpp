#include "ops/recurrence.hpp"

#include "ops/counting.hpp"

namespace plait::ops {
namespace {

constexpr int64_t most_columns = 1024;
constexpr int gpu_warps = 4;
constexpr int cpu_rows_per_group = 16;

void expect_matrices(const Tensor& tensor, std::string_view name, Extent heads, Extent rows,
                     Extent columns) {
  expect_plain(tensor, name);
  expect(tensor.rank() >= 2 && tensor.planes().value == heads.value &&
             tensor.rows().size.value == rows.value && tensor.columns().size.value == columns.value,
         Misfit::Aspect::Shape, "The shape of {} is {}, not {} heads of {} by {}.", name,
         tensor.shape(), heads.value, rows.value, columns.value);
}

}  // namespace

void recur(Plan& plan, const Recurrence& it) {
  const Extent heads = it.first_state.planes();
  const Extent rows = it.first_state.rows().size;
  const int64_t columns = it.first_state.columns().size.value;
  const Extent tokens = it.values.rows().size;
  const bool has_one_rate = it.rates.columns().size.value == 1;
  expect(columns <= most_columns, Misfit::Aspect::Shape, "A state has {} columns. The limit is {}.",
         columns, most_columns);

  const Target& target = plan.target();
  const int warps = target.is_gpu() ? gpu_warps : 1;
  const int rows_per_warp = target.is_gpu() ? 1 : cpu_rows_per_group;
  KernelSource kernel(target, "recurrence.hpp", warps * target.warp);
  kernel.constant("lanes", target.is_gpu() ? 1 : target.vector_bytes / 4);
  kernel.constant("columns", columns);
  kernel.constant("rows_per_warp", rows_per_warp);
  kernel.flag("has_one_rate", has_one_rate);
  kernel.constant("rule_number", static_cast<int>(it.rule));
  kernel.size("heads", heads);
  kernel.size("rows", rows);
  kernel.size("tokens", tokens);
  kernel.real("scale", it.scale);
  const auto reads = [&](std::string_view name, const Tensor& tensor, Extent height, Extent width) {
    expect_matrices(tensor, name, heads, height, width);
    kernel.reads(name, tensor);
  };
  reads("first_state", it.first_state, rows, columns);
  reads("queries", it.queries, tokens, columns);
  reads("keys", it.keys, tokens, columns);
  reads("rates", it.rates, tokens, has_one_rate ? 1 : columns);
  reads("values", it.values, tokens, rows);
  using enum Recurrence::Rule;
  if (it.rule != Gated) reads("extras", it.extras.value(), tokens, it.rule <= Delta ? 1 : columns);
  if (it.rule == Probed) reads("probes", it.probes.value(), tokens, columns);
  expect_matrices(it.last_state, "the last state", heads, rows, columns);
  expect_matrices(it.result, "the result", heads, tokens, rows);
  kernel.writes("last_state", it.last_state);
  kernel.writes("result", it.result);
  plan.launch(kernel, pieces(heads.value * pieces(rows.value, rows_per_warp), warps));
}

}  // namespace plait::ops
