#include "ops/boxes.hpp"

#include <cmath>

#include "ops/counting.hpp"

namespace plait::ops {

void suppress_boxes(Plan& plan, const BoxSuppression& task) {
  expect(task.count <= INT32_MAX, Misfit::Aspect::Attribute,
         "There are {} boxes, but an index can count only {}.", task.count, INT32_MAX);
  expect(!std::isnan(task.score_threshold) && !std::isnan(task.overlap_threshold),
         Misfit::Aspect::Attribute, "A threshold for boxes is NaN.");
  const auto count = static_cast<int64_t>(task.count);
  const auto most = static_cast<int64_t>(std::min(task.most, task.count));
  const int threads = plan.target().is_gpu() ? std::max(fitting_power(count, 512), 32) : 1;
  const auto list = [](Type type, int64_t length, int64_t width, unsigned buffer) {
    Tensor tensor = Tensor::packed(type, {std::max<int64_t>(length, 1), width});
    tensor.buffer = buffer;
    return tensor;
  };
  KernelSource kernel(plan.target(), "suppress_boxes.hpp", threads);
  kernel.size("count", {count, true});
  kernel.size("most", {most, true});
  kernel.real("score_threshold", task.score_threshold);
  kernel.real("overlap_threshold", task.overlap_threshold);
  kernel.reads("boxes", list(Type::I32, count, 4, task.boxes));
  kernel.reads("scores", list(Type::F32, count, 1, task.scores));
  kernel.writes("found", list(Type::I32, 1, 1, task.found));
  kernel.writes("indices", list(Type::I32, most, 1, task.indices));
  kernel.writes("candidates", plan.scratch(list(Type::U64, count, 1, 0)));
  plan.launch(kernel, 1);
}

}  // namespace plait::ops
