#pragma once

#include "backend/vulkan/adapter.hpp"
#include "backend/vulkan/spirv_words.hpp"

namespace plait::backend::vulkan {

// All that a device offers to compute shaders, in the form in which it is enabled.
class Features {
 public:
  explicit Features(const Adapter& adapter);
  Features(const Features&) = delete;  // Its members point to one another.

  const VkPhysicalDeviceFeatures2& chain() const { return core_; }
  const std::vector<const char*>& extensions() const { return extensions_; }
  bool has_device_addresses() const { return addresses_.bufferDeviceAddress != VK_FALSE; }

  // Throws Unsupported, naming what the shader needs and the device lacks.
  void check_shader(const SpirvWords& shader) const;

 private:
  struct Capability {
    spv::Capability id;
    std::string_view name;
    VkBool32 is_offered;
  };

  bool enable(const char* extension);
  void link(auto& features, VkStructureType type, bool is_known);
  std::vector<Capability> capabilities() const;

  const Adapter& adapter_;
  std::vector<const char*> extensions_;
  VkPhysicalDeviceFeatures2 core_{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDevice16BitStorageFeatures storage16_{};
  VkPhysicalDevice8BitStorageFeatures storage8_{};
  VkPhysicalDeviceVariablePointersFeatures pointers_{};
  VkPhysicalDeviceShaderFloat16Int8Features small_types_{};
  VkPhysicalDeviceShaderAtomicInt64Features long_atomics_{};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics_{};
  VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT more_float_atomics_{};
  VkPhysicalDeviceBufferDeviceAddressFeatures addresses_{};
  VkPhysicalDeviceVulkanMemoryModelFeatures memory_model_{};
  VkPhysicalDeviceScalarBlockLayoutFeatures scalar_layout_{};
  VkPhysicalDeviceUniformBufferStandardLayoutFeatures uniform_layout_{};
  VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures sub_group_types_{};
  VkPhysicalDeviceShaderIntegerDotProductFeatures dot_products_{};
  VkPhysicalDeviceZeroInitializeWorkgroupMemoryFeatures zeroed_shared_{};
  VkPhysicalDeviceMaintenance4Features local_size_ids_{};
  VkPhysicalDeviceShaderClockFeaturesKHR clocks_{};
  VkPhysicalDeviceCooperativeMatrixFeaturesNV matrices_{};
  VkPhysicalDeviceRobustness2FeaturesEXT robustness_{};
  VkPhysicalDeviceImageRobustnessFeatures image_robustness_{};
};

}  // namespace plait::backend::vulkan
