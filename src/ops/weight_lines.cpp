#include "ops/weight_lines.hpp"

#include "ops/counting.hpp"

namespace plait::ops {
namespace {

constexpr int words_per_input_block = 12;
constexpr int spare_lines = 7;  // For the last tile to read.
constexpr int gpu_threads = 256;

KernelSource line_kernel(const Target& target, std::string_view file) {
  return {target, file, target.is_gpu() ? gpu_threads : 1};
}

// With each choice as a plane.
Tensor by_line(Tensor choices) {
  choices.dimensions.resize(4);
  return choices;
}

}  // namespace

WeightLines::WeightLines(WeightProduct product) : WeightProduct(std::move(product)) {
  const std::vector<Dimension>& weights = outputs.front().weights.dimensions;
  const Extent lines = outputs.front().result.as_rows().planes();
  batches_ = choices                      ? lines
             : weights[1].size.value == 1 ? weights[0].size
                                          : input.dimensions[0].size * weights[1].size;
  batch_lines_ = choices ? 1 : lines / batches_;
}

int64_t WeightLines::tasks(int group_rows) const {
  int64_t count = 0;
  for (const Output& output : outputs)
    count += pieces(output.weights.rows().size.value, group_rows);
  return count * batches_.value;
}

void WeightLines::route(Plan& plan) {
  const Extent experts = outputs.front().weights.dimensions[1].size;
  const Extent lines = batches_;
  if (!choices || choices->rows().size.value == 1 || lines.value < experts.value) return;
  batches_ = {experts.value + 1, experts.varies};
  members_ = plan.scratch(Tensor::packed(Type::I32, {batches_, {lines.value + 1, lines.varies}}));
  KernelSource kernel = line_kernel(plan.target(), "weights_route.hpp");
  kernel.size("lines", lines);
  kernel.size("experts", experts);
  kernel.reads("choices", by_line(*choices));
  kernel.writes("members", *members_);
  plan.launch(kernel, batches_.value);
  batch_lines_ = {pieces(lines.value, experts.value), true};
}

void WeightLines::declare_input(KernelSource& kernel) const {
  kernel.size("depth", depth());
  kernel.reads("input", input.as_rows());
  if (!norm) return;
  kernel.reads("factors", norm->factors.as_rows());
  kernel.real("epsilon", norm->epsilon);
}

void WeightLines::prepare_input(Plan& plan, Type type) {
  const std::vector<Dimension>& given = input.dimensions;
  const Tensor prepared =
      plan.scratch(Tensor::packed(type, {given[0].size, given[1].size, given[2].size, depth()}));
  KernelSource kernel = line_kernel(plan.target(), "weights_prepare.hpp");
  declare_input(kernel);
  kernel.writes("prepared", prepared.as_rows());
  plan.launch(kernel, input_lines().value);
  input = prepared;
  norm.reset();
}

Tensor WeightLines::quantize_input(Plan& plan, int64_t slab_depth) const {
  const Extent slab_blocks{slab_depth / 32, depth().varies};
  const Tensor blocks = plan.scratch(
      Tensor::packed(Type::I32, {{pieces(depth().value, slab_depth), depth().varies},
                                 {input_lines().value + spare_lines, input_lines().varies},
                                 slab_blocks * words_per_input_block}));
  KernelSource kernel = line_kernel(plan.target(), "weights_quantize.hpp");
  kernel.type("MainFormat", outputs.front().weights.type);
  declare_input(kernel);
  kernel.size("slab_blocks", slab_blocks);
  kernel.writes("blocks", blocks);
  plan.launch(kernel, input_lines().value);
  return blocks;
}

// With a plane for each batch, or for each expert.
Tensor WeightLines::by_batch(const Tensor& weights) const {
  Tensor result = weights;
  if (weights.dimensions[1].size.value == 1) return result;
  const Extent repeats = input.dimensions[0].size / weights.dimensions[0].size;
  result.dimensions.insert(result.dimensions.begin() + 1, {repeats, 0});
  return result;
}

void WeightLines::launch(Plan& plan, KernelSource& kernel, int group_rows, int group_lines) const {
  std::vector<std::string> initializers;
  for (const Output& output : outputs) {
    const auto name = [&](std::string_view part) {
      return fmt::format("{}_{}", part, initializers.size());
    };
    kernel.reads(name("weights"), by_batch(output.weights));
    if (output.gate) kernel.reads(name("gate"), by_batch(output.gate->weights));
    if (output.addend) kernel.reads(name("addend"), output.addend->as_rows());
    kernel.writes(name("result"), output.result.as_rows());
    kernel.size(name("rows"), output.weights.rows().size);
    const auto member = [&](std::string_view part, bool exists = true) {
      return exists ? "p." + name(part) : "Absent()";
    };
    initializers.push_back(fmt::format("Output{{{}, {}, {}, {}, {}, {}}}", member("weights"),
                                       member("gate", output.gate.has_value()),
                                       member("addend", output.addend.has_value()),
                                       member("result"), member("rows"),
                                       output.gate && output.gate->function == GateFunction::Gelu));
  }
  kernel.macro("OUTPUTS", fmt::to_string(fmt::join(initializers, ", ")));
  if (choices) {
    members_ ? kernel.reads("members", *members_) : kernel.reads("choices", by_line(*choices));
    kernel.size("experts", outputs.front().weights.dimensions[1].size);
  }
  const int64_t shares = pieces(batch_lines(), group_lines);
  // Generation has kernels of its own, which know that there is one line.
  const bool is_one_line = batch_lines() == 1 && !members_;
  kernel.constant("group_rows", group_rows);
  kernel.size("batches", batches_);
  kernel.size("batch_lines", is_one_line ? 1 : batch_lines_);
  kernel.size("shares", {shares, !is_one_line && batch_lines_.varies});
  kernel.size("lines_per_input",
              choices ? outputs.front().result.rows().size / input.rows().size : 1);
  plan.launch(kernel, tasks(group_rows) * shares);
}

}  // namespace plait::ops
