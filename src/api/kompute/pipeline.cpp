#include "api/kompute/pipeline.hpp"

#include "base/log.hpp"

namespace plait::kompute {

Pipeline::Pipeline(std::span<abi::Storage* const> bindings, std::span<const uint32_t> spirv,
                   const abi::RawValues& specialization)
    : Resource(static_cast<Storage*>(bindings.front())->hardware()),
      kernel_(core::Kernel({hardware()->shader(spirv, specialization)})) {
  uses_.reserve(interface().resources.size());
  for (const ShaderResource& resource : interface().resources) bind(resource, bindings);
}

void Pipeline::bind(const ShaderResource& resource, std::span<abi::Storage* const> bindings) {
  const Parameter& parameter = kernel_->parameters()[resource.parameter];
  const auto refuse = [&](const std::string& reason) {
    fail(ErrorKind::InvalidArgument, "The shader uses binding {} ('{}'){}.", resource.binding,
         parameter.name, reason);
  };
  if (resource.set != 0) {
    refuse(fmt::format(" of set {}, but an algorithm binds only set 0", resource.set));
  }
  if (resource.binding >= bindings.size()) {
    refuse(
        fmt::format(", which is missing: the algorithm has {} tensors or images", bindings.size()));
  }
  auto& storage = static_cast<Storage&>(*bindings[resource.binding]);
  if (storage.hardware() != hardware()) {
    refuse(fmt::format(", whose {} is on another device than that of binding 0", storage.noun()));
  }
  if (storage.is_image() != (resource.kind == ResourceKind::StorageImage)) {
    refuse(storage.is_image() ? " as a buffer, but was given an image"
                              : " as an image, but was given a tensor");
  }
  if (!storage.is_image() && storage.bytes() < resource.least_bytes) {
    refuse(fmt::format(", whose tensor of {} bytes is too small for the block of {}",
                       storage.bytes(), resource.least_bytes));
  }
  kernel_->set_buffer(resource.parameter, storage.bound());
  uses_.push_back({storage.shared_from_this(), parameter.may_write});
}

const core::Kernel& Pipeline::kernel_with(ByteView push) {
  // The words of the push constants follow the resources.
  for (size_t index = uses_.size(); index < kernel_->parameters().size(); ++index) {
    std::array<std::byte, sizeof(uint32_t)> word{};
    const size_t given = std::min(word.size(), push.size());
    std::ranges::copy(push.first(given), word.begin());
    kernel_->set_value(index, word);
    push = push.subspan(given);
  }
  return *kernel_;
}

Grid Pipeline::grid(const kp::Workgroup& groups) const {
  Grid grid{.dimensions = 3, .local_size = kernel_->info().required_local_size.value()};
  int64_t invocations = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    grid.global_size[axis] = groups[axis] * grid.local_size[axis];
    if (grid.global_size[axis] > uint64_t{UINT32_MAX} + 1 ||
        __builtin_mul_overflow(invocations, grid.global_size[axis], &invocations)) {
      fail(ErrorKind::InvalidArgument,
           "A dispatch of {} groups of {} has more invocations than a shader can number.",
           fmt::join(groups, " x "), fmt::join(grid.local_size, " x "));
    }
  }
  return grid;
}

void Pipeline::destroy() {
  kernel_.reset();
  uses_.clear();
  release_hardware();
}

}  // namespace plait::kompute

std::shared_ptr<kp::detail::Pipeline> kp::detail::make_pipeline(
    const std::vector<Storage*>& bindings, const std::vector<uint32_t>& spirv,
    const RawValues& specialization, size_t push_bytes) {
  using namespace plait;
  auto pipeline = std::make_shared<kompute::Pipeline>(bindings, spirv, specialization);
  // The shader's size is rounded up to whole words.
  if (round_up(push_bytes, sizeof(uint32_t)) < pipeline->push_bytes()) {
    log(LogLevel::Warning,
        "A shader has {} bytes of push constants, but its algorithm has {}. The rest are zero.",
        pipeline->push_bytes(), push_bytes);
  }
  return pipeline;
}
