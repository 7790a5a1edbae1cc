#include "backend/vulkan/vulkan_code.hpp"

#include "backend/vulkan/independence.hpp"
#include "backend/vulkan/regroup.hpp"

namespace plait::backend::vulkan {
namespace {

// Merging takes a compilation for each grid, which must be large and come again to repay it.
constexpr uint64_t fewest_merged_groups = 2048;
constexpr unsigned dispatches_before_merging = 2;
constexpr size_t most_grids = 64;
constexpr uint64_t most_groups = INT32_MAX;

const KernelInfo& shader_of(const Module& module) {
  if (module.spirv.empty()) {
    fail(ErrorKind::Unsupported, "A Vulkan device runs only shaders, not OpenCL kernels.");
  }
  return module.kernels.front();
}

void check_limits(const Adapter& adapter, const KernelInfo& kernel) {
  const Size3& local = *kernel.required_local_size;
  adapter.check_limit("invocations in a group", volume(local), adapter.info.max_group_items);
  for (size_t axis = 0; axis < local.size(); ++axis) {
    adapter.check_limit(fmt::format("invocations along {}", "xyz"[axis]), local[axis],
                        adapter.info.max_local_size[axis]);
  }
  adapter.check_limit("bytes of shared memory", kernel.static_local_bytes,
                      adapter.info.local_memory_bytes);
  adapter.check_limit("bytes of push constants", kernel.shader->push_bytes,
                      adapter.limits().maxPushConstantsSize);
}

// By constant id.
std::map<uint32_t, size_t> declared_sizes(const SpirvWords& shader) {
  std::map<uint32_t, uint32_t> ids;
  std::map<uint32_t, size_t> type_sizes;
  std::map<uint32_t, size_t> sizes;
  for (const Instruction& it : shader.instructions) {
    if (it.is_decoration(spv::DecorationSpecId)) ids[it[0]] = it[2];
    if (it.opcode == spv::OpTypeBool) type_sizes[it[0]] = sizeof(VkBool32);
    if (it.opcode == spv::OpTypeInt || it.opcode == spv::OpTypeFloat) type_sizes[it[0]] = it[1] / 8;
    if (it.opcode >= spv::OpSpecConstantTrue && it.opcode <= spv::OpSpecConstant &&
        ids.contains(it[1])) {
      sizes[ids[it[1]]] = type_sizes[it[0]];
    }
  }
  return sizes;
}

}  // namespace

VulkanCode::VulkanCode(Context& context, const Module& module)
    : context_(context),
      kernel_(shader_of(module)),
      shader_(module.spirv),
      uses_device_addresses_(shader_.has(spv::CapabilityPhysicalStorageBufferAddresses)),
      can_merge_(volume(*kernel_.required_local_size) == 1 && can_merge_groups(shader_)),
      info_{.max_group_items = context.adapter().info.max_group_items,
            .preferred_group_multiple = context.adapter().info.simd_lanes},
      descriptors_(context, *kernel_.shader) {
  if (const Features* features = context.features()) features->check_shader(shader_);
  check_limits(context.adapter(), kernel_);
  specialize(module.specializations);
  const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, kernel_.shader->push_bytes};
  layout_ = create(context.device(), vk().vkCreatePipelineLayout, vk().vkDestroyPipelineLayout,
                   {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                    .setLayoutCount = static_cast<uint32_t>(descriptors_.layouts().size()),
                    .pSetLayouts = descriptors_.layouts().data(),
                    .pushConstantRangeCount = push.size != 0 ? 1U : 0U,
                    .pPushConstantRanges = &push},
                   "lay out a shader's resources");
  pipeline_ = compile(shader_);
}

// A driver needs each value in its declared size, so it is cut or padded as on other devices.
void VulkanCode::specialize(std::span<const Specialization> constants) {
  for (const auto [id, size] : declared_sizes(shader_)) {
    const auto given = std::ranges::find(constants, id, &Specialization::id);
    if (given == constants.end()) continue;
    const uint32_t offset = constant_values_.size() * sizeof(uint64_t);
    constant_entries_.push_back({id, offset, size});
    std::copy_n(given->value.begin(), std::min(given->value.size(), size),
                reinterpret_cast<std::byte*>(&constant_values_.emplace_back()));
  }
}

std::shared_ptr<const Owned<VkPipeline>> VulkanCode::compile(const SpirvWords& shader) const {
  constexpr std::string_view action = "compile the shader";
  VkDevice device = context_.device();
  const std::vector<uint32_t> words = shader.assemble();
  const Owned<VkShaderModule> module =
      create(device, vk().vkCreateShaderModule, vk().vkDestroyShaderModule,
             {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
              .codeSize = std::span(words).size_bytes(),
              .pCode = words.data()},
             action);
  const VkSpecializationInfo constants{
      static_cast<uint32_t>(constant_entries_.size()), constant_entries_.data(),
      std::span(constant_values_).size_bytes(), constant_values_.data()};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = "main",
                .pSpecializationInfo = constant_entries_.empty() ? nullptr : &constants},
      .layout = layout_.get()};
  VkPipeline handle = VK_NULL_HANDLE;
  check(vk().vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &handle), action);
  return std::make_shared<Owned<VkPipeline>>(
      Owned<VkPipeline>(handle, {device, vk().vkDestroyPipeline}));
}

VulkanCode::Launch VulkanCode::plan_binding(const Dispatch& dispatch) const {
  return {pipeline_, descriptors_.find_or_make(dispatch.bindings)};
}

VulkanCode::Launch VulkanCode::plan(const Dispatch& dispatch) const {
  const Adapter& adapter = context_.adapter();
  Launch launch = plan_binding(dispatch);
  Regrouping regrouping{.local_size = dispatch.grid.local_size, .merges = can_merge_};
  bool fits = true;
  uint64_t total = 1;
  for (size_t axis = 0; axis < launch.groups.size(); ++axis) {
    const uint64_t count = dispatch.grid.global_size[axis] / dispatch.grid.local_size[axis];
    launch.groups[axis] = regrouping.groups[axis] = count;
    fits = fits && count <= adapter.limits().maxComputeWorkGroupCount[axis];
    if (__builtin_mul_overflow(total, count, &total)) total = UINT64_MAX;
  }
  if (fits && (!can_merge_ || total < fewest_merged_groups || total > most_groups)) return launch;
  adapter.check_limit("groups", total, most_groups);

  const std::scoped_lock lock(mutex_);
  if (grids_.size() == most_grids && !grids_.contains(regrouping.groups)) grids_.clear();
  SeenGrid& seen = grids_[regrouping.groups];
  if (!seen.pipeline) {
    if (fits && seen.dispatches++ < dispatches_before_merging) return launch;
    seen.pipeline = compile(regroup(shader_, regrouping));
  }
  launch.pipeline = seen.pipeline;
  launch.groups = {regrouping.grid()[0], regrouping.grid()[1], 1};
  return launch;
}

void VulkanCode::bind(VkCommandBuffer commands, const Launch& launch, ByteView arguments) const {
  vk().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, launch.pipeline->get());
  if (launch.descriptors) {
    const std::vector<VkDescriptorSet>& sets = launch.descriptors->sets;
    vk().vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_.get(), 0,
                                 sets.size(), sets.data(), 0, nullptr);
  }
  if (const ShaderInterface& shader = *kernel_.shader; shader.push_bytes != 0) {
    vk().vkCmdPushConstants(commands, layout_.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                            shader.push_bytes, &arguments[shader.push_offset]);
  }
}

}  // namespace plait::backend::vulkan
