#include "ops/unfold.hpp"

#include "ops/convert.hpp"
#include "ops/counting.hpp"
#include "ops/product.hpp"
#include "ops/views.hpp"

namespace plait::ops {
namespace {

constexpr int gpu_threads = 256;
constexpr int cpu_lines_per_group = 1024;
constexpr int64_t most_unfolded_bytes = 32 << 20;

}  // namespace

void unfold(Plan& plan, const Tensor& input, const Tensor& windows, const Slides& slides,
            float outside) {
  using enum Misfit::Aspect;
  expect(input.rank() == 5 && windows.rank() == 8, Rank,
         "The input and its windows have ranks {} and {}, not 5 and 8.", input.rank(),
         windows.rank());
  expect_plain(input, "the input");
  expect_plain(windows, "the windows");
  expect_same_shape(arranged(input, {0, 1}), "the input's batches and channels",
                    arranged(windows, {0, 4}), "the windows'");
  expect(is_packed(arranged(windows, {4, 5, 6, 7})), Layout, "A window has gaps.");

  const std::vector<Extent> sizes = sizes_of(windows);
  const Extent lines_per_window = sizes[4] * sizes[5] * sizes[6];
  Tensor rows = arranged(windows, {0, 1, 2, 3});
  rows.dimensions.insert(rows.dimensions.end(), {{lines_per_window, sizes[7]}, {sizes[7], 1}});
  const Extent lines = rows.planes() * lines_per_window;
  const bool is_gpu = plan.target().is_gpu();

  KernelSource kernel(plan.target(), "unfold.hpp", is_gpu ? gpu_threads : 1);
  kernel.constant("lines_per_thread", is_gpu ? 1 : cpu_lines_per_group);
  kernel.size("lines", lines);
  kernel.size("channels", sizes[4]);
  for (size_t axis = 0; axis < slides.size(); ++axis) {
    const auto declare = [&](std::string_view name, Extent extent) {
      kernel.size(fmt::format("{}_{}", name, "zyx"[axis]), extent);
    };
    declare("size", input.dimensions[2 + axis].size);
    declare("windows", sizes[1 + axis]);
    declare("window", sizes[5 + axis]);
    declare("step", {slides[axis].step, true});
    declare("padding", {slides[axis].padding, true});
    declare("dilation", {slides[axis].dilation, true});
  }
  kernel.size("batch_stride", input.dimensions[0].stride);
  kernel.size("channel_stride", input.dimensions[1].stride);
  kernel.size("depth_stride", input.dimensions[2].stride);
  kernel.real("outside", outside);
  kernel.reads("input", input);
  kernel.writes("windows", rows);
  plan.launch(kernel, pieces(lines.value, is_gpu ? gpu_threads : cpu_lines_per_group));
}

void convolve(Plan& plan, const Tensor& input, const Tensor& filters, const Tensor& result,
              const Slides& slides) {
  expect(filters.rank() == 5 && result.rank() == 5, Misfit::Aspect::Rank,
         "The filters and the result have ranks {} and {}, not 5.", filters.rank(), result.rank());
  const std::vector<Extent> f = sizes_of(filters);
  const std::vector<Extent> r = sizes_of(result);
  const Extent depth = f[1] * f[2] * f[3] * f[4];
  Tensor packed = filters;
  if (!is_packed(filters)) {
    packed = plan.scratch(Tensor::packed(filters.type, f));
    convert(plan, filters, packed);
  }
  const Tensor matrix = repeated(reshaped(packed, std::array{f[0], depth}), 0, r[0]);
  const Tensor by_rows = reshaped(result, std::array{r[0], r[1], r[2], r[3] * r[4]});

  // A band of rows at a time, since the windows hold each element many times.
  const int64_t row_bytes = (r[0] * r[4] * depth).value * block_bytes(filters.type);
  const int64_t band = std::clamp<int64_t>(most_unfolded_bytes / row_bytes, 1, r[3].value);
  const Tensor room = plan.scratch(Tensor::packed(filters.type, {r[0], band, r[4], depth}));
  for (int64_t slice = 0; slice < r[2].value; ++slice) {
    for (int64_t row = 0; row < r[3].value; row += band) {
      const Extent rows{std::min(band, r[3].value - row), r[3].varies};
      Slides shifted = slides;
      shifted[0].padding -= slice * slides[0].step;
      shifted[1].padding -= row * slides[1].step;
      const std::array<Extent, 8> shape{r[0], 1, rows, r[4], f[1], f[2], f[3], f[4]};
      unfold(plan, input, reshaped(room, shape), shifted);
      const Tensor part = sliced(sliced(by_rows, 2, slice, 1), 3, row * r[4].value, rows * r[4]);
      multiply(plan, {matrix, reshaped(room, std::array{r[0], rows * r[4], depth}).transposed(),
                      arranged(part, {0, 1, 3})});
    }
  }
}

}  // namespace plait::ops
