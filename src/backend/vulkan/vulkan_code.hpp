#pragma once

#include "backend/vulkan/descriptors.hpp"

namespace plait::backend::vulkan {

class VulkanCode final : public Code {
 public:
  // What to record for one dispatch. A command buffer keeps it until it has run.
  struct Launch {
    std::shared_ptr<const Owned<VkPipeline>> pipeline;
    std::shared_ptr<const DescriptorSets> descriptors;
    std::array<uint32_t, 3> groups{};
  };

  // Throws Unsupported or OutOfResources, naming what the device lacks.
  VulkanCode(Context& context, const Module& module);

  const CodeInfo& info() const override { return info_; }
  Size3 choose_local_size(const Size3& /*global_size*/) const override {
    return *kernel_.required_local_size;
  }

  bool may_write(const Binding& binding) const {
    return kernel_.parameters[binding.parameter].may_write;
  }
  bool uses_device_addresses() const { return uses_device_addresses_; }

  // May compile a pipeline for the dispatch's grid.
  Launch plan(const Dispatch& dispatch) const;
  // With the shader as it was given, for any grid that the program dispatches itself.
  Launch plan_binding(const Dispatch& dispatch) const;
  void bind(VkCommandBuffer commands, const Launch& launch, ByteView arguments) const;

 private:
  struct SeenGrid {
    unsigned dispatches = 0;
    std::shared_ptr<const Owned<VkPipeline>> pipeline;
  };

  void specialize(std::span<const Specialization> constants);
  std::shared_ptr<const Owned<VkPipeline>> compile(const SpirvWords& shader) const;

  Context& context_;
  const KernelInfo kernel_;
  const SpirvWords shader_;
  const bool uses_device_addresses_;
  const bool can_merge_;
  CodeInfo info_;
  std::vector<VkSpecializationMapEntry> constant_entries_;
  std::vector<uint64_t> constant_values_;
  mutable Descriptors descriptors_;
  Owned<VkPipelineLayout> layout_;
  std::shared_ptr<const Owned<VkPipeline>> pipeline_;

  mutable std::mutex mutex_;
  mutable std::map<Size3, SeenGrid> grids_;
};

}  // namespace plait::backend::vulkan
