#include "backend/vulkan/descriptors.hpp"

#include "backend/vulkan/vulkan_memory.hpp"

namespace plait::backend::vulkan {
namespace {

constexpr size_t most_recent_sets = 1024;
constexpr uint32_t uses_of_a_pool = 32;

VkDescriptorType type_of(const ShaderResource& resource) {
  switch (resource.kind) {
    case ResourceKind::StorageBuffer:
      return VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    case ResourceKind::UniformBuffer:
      return VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    default:
      return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
  }
}

void check_counts(const Adapter& adapter, std::span<const ShaderResource> resources) {
  const VkPhysicalDeviceLimits& limits = adapter.limits();
  const auto count = [&](ResourceKind kind) {
    return std::ranges::count(resources, kind, &ShaderResource::kind);
  };
  adapter.check_limit("storage buffers", count(ResourceKind::StorageBuffer),
                      limits.maxPerStageDescriptorStorageBuffers);
  adapter.check_limit("uniform buffers", count(ResourceKind::UniformBuffer),
                      limits.maxPerStageDescriptorUniformBuffers);
  adapter.check_limit("images", count(ResourceKind::StorageImage),
                      limits.maxPerStageDescriptorStorageImages);
  adapter.check_limit("descriptor sets", resources.back().set + uint64_t{1},
                      limits.maxBoundDescriptorSets);
}

const Binding& binding_for(const ShaderResource& resource, std::span<const Binding> bindings) {
  const auto found = std::ranges::find(bindings, resource.parameter, &Binding::parameter);
  const bool wants_image = resource.kind == ResourceKind::StorageImage;
  if (found == bindings.end() || found->memory == nullptr || found->size == 0 ||
      wants_image != (resource_of(*found->memory).image != nullptr)) {
    fail(ErrorKind::InvalidArgument, "The shader needs {} at binding {} of set {}.",
         wants_image ? "an image" : "a buffer", resource.binding, resource.set);
  }
  return *found;
}

VkDescriptorBufferInfo describe_buffer(const Adapter& adapter, const ShaderResource& resource,
                                       const Binding& binding) {
  const VkPhysicalDeviceLimits& limits = adapter.limits();
  const bool is_uniform = resource.kind == ResourceKind::UniformBuffer;
  const uint64_t alignment =
      is_uniform ? limits.minUniformBufferOffsetAlignment : limits.minStorageBufferOffsetAlignment;
  if (binding.offset % alignment != 0) {
    fail(ErrorKind::InvalidArgument,
         "The buffer at binding {} starts at offset {}, but {} needs a multiple of {}.",
         resource.binding, binding.offset, adapter.info.name, alignment);
  }
  // A uniform block has a fixed size, so the rest of its buffer does not matter.
  const uint64_t size =
      is_uniform ? std::min(binding.size, round_up(resource.least_bytes, 16)) : binding.size;
  adapter.check_limit("bytes in one buffer", size,
                      is_uniform ? limits.maxUniformBufferRange : limits.maxStorageBufferRange);
  return {resource_of(*binding.memory).buffer.get(), binding.offset, size};
}

}  // namespace

Descriptors::Descriptors(Context& context, const ShaderInterface& shader)
    : context_(context), resources_(shader.resources) {
  if (resources_.empty()) return;
  check_counts(context.adapter(), resources_);
  for (uint32_t set = 0; set <= resources_.back().set; ++set) {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    for (const ShaderResource& resource : resources_) {
      if (resource.set != set) continue;
      bindings.push_back({resource.binding, type_of(resource), 1, VK_SHADER_STAGE_COMPUTE_BIT});
    }
    owned_layouts_.push_back(create(context.device(), vk().vkCreateDescriptorSetLayout,
                                    vk().vkDestroyDescriptorSetLayout,
                                    {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                     .bindingCount = static_cast<uint32_t>(bindings.size()),
                                     .pBindings = bindings.data()},
                                    "lay out a shader's resources"));
    layouts_.push_back(owned_layouts_.back().get());
  }
}

std::shared_ptr<const DescriptorSets> Descriptors::find_or_make(std::span<const Binding> bindings) {
  if (resources_.empty()) return nullptr;
  Key key;
  key.reserve(resources_.size());
  for (const ShaderResource& resource : resources_) {
    const Binding& binding = binding_for(resource, bindings);
    key.push_back({resource_of(*binding.memory).serial, binding.offset, binding.size});
  }
  const std::scoped_lock lock(mutex_);
  if (const auto found = recent_.find(key); found != recent_.end()) return found->second;
  const std::shared_ptr<DescriptorSets> sets = allocate();
  write(*sets, bindings);
  if (recent_.size() == most_recent_sets) recent_.clear();
  return recent_[std::move(key)] = sets;
}

// Sets are not freed one by one: a pool goes with the last of them.
std::shared_ptr<DescriptorSets> Descriptors::allocate() {
  constexpr std::string_view action = "make a descriptor set";
  const uint32_t set_count = layouts_.size();
  if (room_in_pool_ == 0) {
    std::vector<VkDescriptorPoolSize> sizes;
    sizes.reserve(resources_.size());
    for (const ShaderResource& it : resources_) sizes.push_back({type_of(it), uses_of_a_pool});
    pool_ = std::make_shared<Owned<VkDescriptorPool>>(
        create(context_.device(), vk().vkCreateDescriptorPool, vk().vkDestroyDescriptorPool,
               {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                .maxSets = uses_of_a_pool * set_count,
                .poolSizeCount = static_cast<uint32_t>(sizes.size()),
                .pPoolSizes = sizes.data()},
               action));
    room_in_pool_ = uses_of_a_pool;
  }
  --room_in_pool_;
  auto made = std::make_shared<DescriptorSets>(
      DescriptorSets{pool_, std::vector<VkDescriptorSet>(set_count)});
  const VkDescriptorSetAllocateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         .descriptorPool = pool_->get(),
                                         .descriptorSetCount = set_count,
                                         .pSetLayouts = layouts_.data()};
  check(vk().vkAllocateDescriptorSets(context_.device(), &info, made->sets.data()), action);
  return made;
}

void Descriptors::write(const DescriptorSets& sets, std::span<const Binding> bindings) const {
  for (const ShaderResource& resource : resources_) {
    const Binding& binding = binding_for(resource, bindings);
    const VkDescriptorImageInfo image{.imageView = resource_of(*binding.memory).view.get(),
                                      .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    const VkDescriptorBufferInfo buffer =
        resource.kind == ResourceKind::StorageImage
            ? VkDescriptorBufferInfo{}
            : describe_buffer(context_.adapter(), resource, binding);
    const VkWriteDescriptorSet update{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = sets.sets[resource.set],
                                      .dstBinding = resource.binding,
                                      .descriptorCount = 1,
                                      .descriptorType = type_of(resource),
                                      .pImageInfo = &image,
                                      .pBufferInfo = &buffer};
    vk().vkUpdateDescriptorSets(context_.device(), 1, &update, 0, nullptr);
  }
}

}  // namespace plait::backend::vulkan
