#pragma once

#include "backend/vulkan/context.hpp"

namespace plait::backend::vulkan {

struct DescriptorSets {
  std::shared_ptr<const Owned<VkDescriptorPool>> pool;
  std::vector<VkDescriptorSet> sets;
};

// The layout of one shader's resources, and the descriptor sets that it has been given lately.
class Descriptors {
 public:
  // Throws OutOfResources for more sets or resources than the device can bind.
  Descriptors(Context& context, const ShaderInterface& shader);

  const std::vector<VkDescriptorSetLayout>& layouts() const { return layouts_; }

  // Throws for a resource that is missing, of the wrong kind, or beyond the device's limits.
  std::shared_ptr<const DescriptorSets> find_or_make(std::span<const Binding> bindings);

 private:
  using Key = std::vector<std::array<uint64_t, 3>>;  // Each resource's serial, offset and size.

  std::shared_ptr<DescriptorSets> allocate();
  void write(const DescriptorSets& sets, std::span<const Binding> bindings) const;

  Context& context_;
  const std::vector<ShaderResource> resources_;
  std::vector<Owned<VkDescriptorSetLayout>> owned_layouts_;
  std::vector<VkDescriptorSetLayout> layouts_;

  std::mutex mutex_;
  std::map<Key, std::shared_ptr<const DescriptorSets>> recent_;
  std::shared_ptr<const Owned<VkDescriptorPool>> pool_;
  uint32_t room_in_pool_ = 0;
};

}  // namespace plait::backend::vulkan
