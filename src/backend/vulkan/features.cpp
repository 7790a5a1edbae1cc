#include "backend/vulkan/features.hpp"

namespace plait::backend::vulkan {
namespace {

uint32_t newest_spirv(uint32_t api_version, bool has_spirv_1_4) {
  if (api_version >= VK_API_VERSION_1_3) return spirv_version(6);
  if (api_version >= VK_API_VERSION_1_2) return spirv_version(5);
  return spirv_version(has_spirv_1_4 ? 4 : 3);
}

}  // namespace

void Features::link(auto& features, VkStructureType type, bool is_known) {
  if (!is_known) return;
  features.sType = type;
  features.pNext = std::exchange(core_.pNext, &features);
}

bool Features::enable(const char* extension) {
  if (!adapter_.extensions.contains(extension)) return false;
  extensions_.push_back(extension);
  return true;
}

Features::Features(const Adapter& adapter) : adapter_(adapter) {
  const auto in_1_2 = [&](const char* extension) {
    return adapter.properties.apiVersion >= VK_API_VERSION_1_2 || enable(extension);
  };
  const auto in_1_3 = [&](const char* extension) {
    return adapter.properties.apiVersion >= VK_API_VERSION_1_3 || enable(extension);
  };
#define PLAIT_TYPE(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name
  link(storage16_, PLAIT_TYPE(16BIT_STORAGE_FEATURES), true);
  link(pointers_, PLAIT_TYPE(VARIABLE_POINTERS_FEATURES), true);
  link(storage8_, PLAIT_TYPE(8BIT_STORAGE_FEATURES), in_1_2("VK_KHR_8bit_storage"));
  link(small_types_, PLAIT_TYPE(SHADER_FLOAT16_INT8_FEATURES),
       in_1_2("VK_KHR_shader_float16_int8"));
  link(long_atomics_, PLAIT_TYPE(SHADER_ATOMIC_INT64_FEATURES),
       in_1_2("VK_KHR_shader_atomic_int64"));
  link(addresses_, PLAIT_TYPE(BUFFER_DEVICE_ADDRESS_FEATURES),
       in_1_2("VK_KHR_buffer_device_address"));
  link(memory_model_, PLAIT_TYPE(VULKAN_MEMORY_MODEL_FEATURES),
       in_1_2("VK_KHR_vulkan_memory_model"));
  link(scalar_layout_, PLAIT_TYPE(SCALAR_BLOCK_LAYOUT_FEATURES),
       in_1_2("VK_EXT_scalar_block_layout"));
  link(uniform_layout_, PLAIT_TYPE(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES),
       in_1_2("VK_KHR_uniform_buffer_standard_layout"));
  link(sub_group_types_, PLAIT_TYPE(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES),
       in_1_2("VK_KHR_shader_subgroup_extended_types"));
  link(dot_products_, PLAIT_TYPE(SHADER_INTEGER_DOT_PRODUCT_FEATURES),
       in_1_3("VK_KHR_shader_integer_dot_product"));
  link(zeroed_shared_, PLAIT_TYPE(ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES),
       in_1_3("VK_KHR_zero_initialize_workgroup_memory"));
  link(local_size_ids_, PLAIT_TYPE(MAINTENANCE_4_FEATURES), in_1_3("VK_KHR_maintenance4"));
  link(image_robustness_, PLAIT_TYPE(IMAGE_ROBUSTNESS_FEATURES), in_1_3("VK_EXT_image_robustness"));
  link(robustness_, PLAIT_TYPE(ROBUSTNESS_2_FEATURES_EXT), enable("VK_EXT_robustness2"));
  link(float_atomics_, PLAIT_TYPE(SHADER_ATOMIC_FLOAT_FEATURES_EXT),
       enable("VK_EXT_shader_atomic_float"));
  link(more_float_atomics_, PLAIT_TYPE(SHADER_ATOMIC_FLOAT_2_FEATURES_EXT),
       enable("VK_EXT_shader_atomic_float2"));
  link(clocks_, PLAIT_TYPE(SHADER_CLOCK_FEATURES_KHR), enable("VK_KHR_shader_clock"));
  link(matrices_, PLAIT_TYPE(COOPERATIVE_MATRIX_FEATURES_NV), enable("VK_NV_cooperative_matrix"));
#undef PLAIT_TYPE
  in_1_2("VK_KHR_shader_float_controls");
  in_1_2("VK_KHR_spirv_1_4");
  in_1_3("VK_KHR_shader_non_semantic_info");
  enable("VK_EXT_shader_subgroup_ballot");
  enable("VK_EXT_shader_subgroup_vote");

  vk().vkGetPhysicalDeviceFeatures2(adapter.handle, &core_);
  // These serve no shader, and may cost time.
  addresses_.bufferDeviceAddressCaptureReplay = addresses_.bufferDeviceAddressMultiDevice =
      VK_FALSE;
}

// Those that a compute shader is likely to have. The driver judges the rest.
std::vector<Features::Capability> Features::capabilities() const {
  const VkPhysicalDeviceFeatures& core = core_.features;
  const VkSubgroupFeatureFlags sub_groups = adapter_.sub_group_operations;
  // clang-format off
#define PLAIT_NEEDS(name, feature) {spv::Capability##name, #name, feature}
  // clang-format on
  return {
      PLAIT_NEEDS(Float64, core.shaderFloat64),
      PLAIT_NEEDS(Int64, core.shaderInt64),
      PLAIT_NEEDS(Int16, core.shaderInt16),
      PLAIT_NEEDS(StorageImageExtendedFormats, core.shaderStorageImageExtendedFormats),
      PLAIT_NEEDS(Float16, small_types_.shaderFloat16),
      PLAIT_NEEDS(Int8, small_types_.shaderInt8),
      PLAIT_NEEDS(StorageBuffer16BitAccess, storage16_.storageBuffer16BitAccess),
      PLAIT_NEEDS(UniformAndStorageBuffer16BitAccess,
                  storage16_.uniformAndStorageBuffer16BitAccess),
      PLAIT_NEEDS(StoragePushConstant16, storage16_.storagePushConstant16),
      PLAIT_NEEDS(StorageBuffer8BitAccess, storage8_.storageBuffer8BitAccess),
      PLAIT_NEEDS(UniformAndStorageBuffer8BitAccess, storage8_.uniformAndStorageBuffer8BitAccess),
      PLAIT_NEEDS(StoragePushConstant8, storage8_.storagePushConstant8),
      PLAIT_NEEDS(VariablePointers, pointers_.variablePointers),
      PLAIT_NEEDS(VariablePointersStorageBuffer, pointers_.variablePointersStorageBuffer),
      PLAIT_NEEDS(Int64Atomics, long_atomics_.shaderBufferInt64Atomics),
      PLAIT_NEEDS(AtomicFloat32AddEXT, float_atomics_.shaderBufferFloat32AtomicAdd),
      PLAIT_NEEDS(AtomicFloat64AddEXT, float_atomics_.shaderBufferFloat64AtomicAdd),
      PLAIT_NEEDS(AtomicFloat32MinMaxEXT, more_float_atomics_.shaderBufferFloat32AtomicMinMax),
      PLAIT_NEEDS(AtomicFloat64MinMaxEXT, more_float_atomics_.shaderBufferFloat64AtomicMinMax),
      PLAIT_NEEDS(PhysicalStorageBufferAddresses, addresses_.bufferDeviceAddress),
      PLAIT_NEEDS(VulkanMemoryModel, memory_model_.vulkanMemoryModel),
      PLAIT_NEEDS(DotProduct, dot_products_.shaderIntegerDotProduct),
      PLAIT_NEEDS(ShaderClockKHR, clocks_.shaderSubgroupClock),
      PLAIT_NEEDS(CooperativeMatrixNV, matrices_.cooperativeMatrix),
      PLAIT_NEEDS(GroupNonUniformVote, sub_groups & VK_SUBGROUP_FEATURE_VOTE_BIT),
      PLAIT_NEEDS(GroupNonUniformArithmetic, sub_groups & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT),
      PLAIT_NEEDS(GroupNonUniformBallot, sub_groups & VK_SUBGROUP_FEATURE_BALLOT_BIT),
      PLAIT_NEEDS(GroupNonUniformShuffle, sub_groups & VK_SUBGROUP_FEATURE_SHUFFLE_BIT),
      PLAIT_NEEDS(GroupNonUniformShuffleRelative,
                  sub_groups & VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT),
      PLAIT_NEEDS(GroupNonUniformClustered, sub_groups & VK_SUBGROUP_FEATURE_CLUSTERED_BIT),
      PLAIT_NEEDS(GroupNonUniformQuad, sub_groups & VK_SUBGROUP_FEATURE_QUAD_BIT),
  };
#undef PLAIT_NEEDS
}

void Features::check_shader(const SpirvWords& shader) const {
  const uint32_t newest = newest_spirv(adapter_.properties.apiVersion,
                                       adapter_.extensions.contains("VK_KHR_spirv_1_4"));
  if (shader.version > newest) {
    fail(ErrorKind::Unsupported, "The shader is SPIR-V 1.{}, but {} reads only up to 1.{}.",
         shader.version >> 8 & 0xFF, adapter_.info.name, newest >> 8 & 0xFF);
  }
  for (const auto& [id, name, is_offered] : capabilities()) {
    if (is_offered == VK_FALSE && shader.has(id)) {
      fail(ErrorKind::Unsupported, "The shader needs the capability {}, which {} lacks.", name,
           adapter_.info.name);
    }
  }
}

}  // namespace plait::backend::vulkan
