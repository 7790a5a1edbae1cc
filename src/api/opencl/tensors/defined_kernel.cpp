#include "api/opencl/tensors/defined_kernel.hpp"

#include <cstring>

#include "api/opencl/failure.hpp"

namespace plait::opencl {
namespace {

using Buffers = std::vector<std::shared_ptr<core::Buffer>>;

constexpr size_t most_plans_kept = 64;
constexpr std::array factor_names{"alpha", "beta"};

// The extension's header implies the result's type, and PoCL takes that of `a`.
ops::Type factor_type(size_t size, ops::Type result, ops::Type a) {
  const auto size_of = [](ops::Type type) -> size_t { return std::max(bits_of(type) / 8, 1); };
  for (const ops::Type type : {result, a, is_integer(result) ? ops::Type::I32 : ops::Type::F32}) {
    if (size == size_of(type)) return type;
  }
  refuse(CL_INVALID_ARG_SIZE, "A factor for a result of {} takes {} bytes, but was given {}.",
         name_of(result), size_of(result), size);
}

// Gives an input that is the very result the result's buffer, and refuses any other overlap.
void check_overlaps(const Definition& definition, const Buffers& buffers,
                    std::span<ops::Tensor> tensors) {
  const auto placed = [&](size_t index) {
    const Definition::Operand& operand = definition.operands[index];
    ops::Tensor tensor = tensors[index];
    const uint64_t bytes = operand.is_open_ended ? buffers[index]->size() : operand.least_bytes;
    if (!operand.descriptor) tensor = {ops::Type::U8, {{static_cast<int64_t>(bytes), 1}}};
    tensor.offset = buffers[index]->range().offset;
    return tensor;
  };
  for (size_t result = 0; result < buffers.size(); ++result) {
    if (!definition.operands[result].is_written) continue;
    for (size_t other = 0; other < result; ++other) {
      if (&buffers[other]->storage() != &buffers[result]->storage()) continue;
      const ops::Tensor a = placed(other);
      const ops::Tensor b = placed(result);
      if (definition.operands[other].may_be_result && a.offset == b.offset &&
          bits_of(a.type) == bits_of(b.type) && a.has_strides_of(b)) {
        tensors[other].buffer = result;
      } else {
        require(!ops::may_overlap(a, b), CL_INVALID_KERNEL_ARGS,
                "The arguments '{}' and '{}' overlap.", definition.operands[other].name,
                definition.operands[result].name);
      }
    }
  }
}

}  // namespace

DefinedCode::DefinedCode(std::string name, Definition definition)
    : definition_(std::move(definition)), info_{std::move(name)} {
  for (const Definition::Operand& operand : definition_.operands) {
    info_.parameters.push_back({.kind = ParameterKind::Buffer,
                                .size = sizeof(cl_mem),
                                .name = operand.name,
                                .type_name = "uchar*",
                                .address_space = AddressSpace::Global,
                                .is_const = !operand.is_written});
  }
  for (size_t i = 0; i < definition_.factors.size(); ++i) {
    info_.parameters.push_back({.name = factor_names.at(i), .type_name = "mutable"});
  }
  ops::Plan unused;
  if (const auto tensors = attribute_tensors()) definition_.add_to(unused, *tensors);
}

std::optional<std::vector<ops::Tensor>> DefinedCode::attribute_tensors() const {
  std::vector<ops::Tensor> tensors;
  for (const Definition::Operand& operand : definition_.operands) {
    const std::optional<Descriptor>& descriptor = operand.descriptor;
    if (descriptor && descriptor->has_open_sizes()) return std::nullopt;
    tensors.push_back(descriptor ? descriptor->resolve(descriptor->tensor()) : ops::Tensor());
    tensors.back().buffer = tensors.size() - 1;
  }
  return tensors;
}

void DefinedCode::build(Device& device) {
  if (auto tensors = attribute_tensors()) plan_for(device, *std::move(tensors));
}

std::shared_ptr<const ops::Plan> DefinedCode::plan_for(Device& device,
                                                       std::vector<ops::Tensor> tensors) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      planned_, [&](const Planned& it) { return it.device == &device && it.tensors == tensors; });
  if (found != planned_.end()) {
    planned_.splice(planned_.begin(), planned_, found);
  } else {
    auto plan = std::make_shared<ops::Plan>(device);
    definition_.add_to(*plan, tensors);
    planned_.push_front({&device, std::move(tensors), std::move(plan)});
    if (planned_.size() > most_plans_kept) planned_.pop_back();
  }
  return planned_.front().plan;
}

DefinedKernel::DefinedKernel(std::shared_ptr<DefinedCode> code)
    : code_(std::move(code)),
      arguments_(code_->definition().operands.size()),
      factors_(code_->definition().factors.size()) {}

void DefinedKernel::unset(size_t index) {
  if (is_factor(index)) {
    factors_[index - arguments_.size()].state = Factor::State::Refused;
  } else {
    arguments_[index] = {};
  }
}

void DefinedKernel::set_buffer(size_t index, const std::shared_ptr<core::Buffer>& buffer,
                               std::shared_ptr<const ops::Tensor> tensor) {
  const Definition::Operand& operand = code_->definition().operands[index];
  require(buffer != nullptr, CL_INVALID_MEM_OBJECT, "The argument for '{}' is null.", operand.name);
  if (operand.descriptor) {
    require(tensor != nullptr, CL_INVALID_ARG_VALUE,
            "The argument for '{}' is a buffer, but not a tensor.", operand.name);
    operand.descriptor->check_argument(*tensor);
  }
  require(buffer->size() >= operand.least_bytes, CL_INVALID_ARG_SIZE,
          "The buffer for '{}' has {} bytes, but needs {}.", operand.name, buffer->size(),
          operand.least_bytes);
  arguments_[index] = {buffer, std::move(tensor)};
}

void DefinedKernel::set_factor(size_t index, size_t size, const void* value) {
  require(value != nullptr, CL_INVALID_ARG_VALUE, "The pointer to a factor is null.");
  require(size <= sizeof(uint64_t), CL_INVALID_ARG_SIZE, "A factor has at most 8 bytes, not {}.",
          size);
  const Descriptor& a = *code_->definition().operands.front().descriptor;
  const Descriptor& result = *code_->definition().operands.back().descriptor;
  if (!a.has_mutable_type() && !result.has_mutable_type())
    factor_type(size, result.tensor().type, a.tensor().type);
  Factor& factor = factors_[index - arguments_.size()] = {Factor::State::Given, size};
  std::memcpy(&factor.bits, value, size);
}

ops::Scalar DefinedKernel::factor(size_t index, std::span<const ops::Tensor> tensors) const {
  const auto [state, size, bits] = factors_[index];
  require(state != Factor::State::Refused, CL_INVALID_KERNEL_ARGS, "Setting '{}' failed.",
          factor_names.at(index));
  if (state == Factor::State::AsInAttributes) return code_->definition().factors[index];
  return read_scalar(factor_type(size, tensors.back().type, tensors.front().type), &bits);
}

std::shared_ptr<core::Event> DefinedKernel::launch(core::Queue& queue, ops::Workspace& workspace,
                                                   const core::Order& order) const {
  const Definition& definition = code_->definition();
  Buffers buffers(arguments_.size());
  std::vector<ops::Tensor> tensors(arguments_.size());
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const Definition::Operand& operand = definition.operands[index];
    buffers[index] = arguments_[index].buffer.lock();
    require(buffers[index] != nullptr, CL_INVALID_KERNEL_ARGS,
            "Argument {} ('{}') of the kernel '{}' is not set, or has been released.", index,
            operand.name, code_->info().name);
    if (operand.descriptor) tensors[index] = operand.descriptor->resolve(*arguments_[index].tensor);
    tensors[index].buffer = index;
  }
  check_overlaps(definition, buffers, tensors);
  std::array<ops::Scalar, factor_names.size()> factors;
  for (size_t index = 0; index < factors_.size(); ++index) factors[index] = factor(index, tensors);
  return code_->plan_for(queue.device(), std::move(tensors))
      ->run(queue, workspace, buffers, factors, order);
}

}  // namespace plait::opencl
