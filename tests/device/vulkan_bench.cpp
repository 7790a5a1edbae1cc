#include "device/vulkan_bench.hpp"

#include <cstring>

#include <dlfcn.h>

#include "backend/vulkan/vulkan_device.hpp"
#include "base/options.hpp"
#include "compiler/shader.hpp"

namespace plait::test {
namespace {

VkInstance instance = VK_NULL_HANDLE;
std::string* expected_messages = nullptr;

VkBool32 hear(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
              const VkDebugUtilsMessengerCallbackDataEXT* data, void*) {
  if (expected_messages != nullptr) {
    *expected_messages += data->pMessage;
  } else {
    ADD_FAILURE() << data->pMessage;
  }
  return VK_FALSE;
}

void listen_to_validation() {
  const VkDebugUtilsMessengerCreateInfoEXT info{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = hear};
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  PLAIT_VK(vkCreateDebugUtilsMessengerEXT)(instance, &info, nullptr, &messenger);
}

}  // namespace

const std::vector<TestDevice>& vulkan_devices() {
  static const std::vector<TestDevice> devices = [] {
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", 0);
    setenv("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT", 0);
    std::vector<TestDevice> found;
    const std::string& selection = options().devices;
    if (!selection.empty() && selection.find("vulkan") == std::string::npos) return found;
    for (std::unique_ptr<Device>& device : backend::vulkan::find_devices()) {
      found.push_back({fmt::format("vulkan_{}", found.size()), device.release()});
    }
    instance = backend::vulkan::handles_of(*found[0].device).instance;
    listen_to_validation();
    return found;
  }();
  return devices;
}

std::string validation_messages_of(const std::function<void()>& action) {
  std::string messages;
  expected_messages = &messages;
  action();
  expected_messages = nullptr;
  return messages;
}

PFN_vkVoidFunction vulkan_function(const char* name) {
  static const auto find = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen("libvulkan.so.1", RTLD_NOW), "vkGetInstanceProcAddr"));
  return find(instance, name);
}

TestShader::TestShader(Device& device, const std::string& glsl,
                       const std::vector<Specialization>& constants)
    : TestShader(device, compiler::compile_glsl({"test.comp", "#version 450\n" + glsl}),
                 constants) {}

TestShader::TestShader(Device& device, const std::vector<uint32_t>& spirv,
                       const std::vector<Specialization>& constants)
    : module_(compiler::build_shader(spirv, constants, compiler::ShaderUse::Forward)),
      code_(device.load(*module_, 0, {})),
      arguments_(module_->kernels[0].argument_bytes) {}

Dispatch TestShader::on(const std::vector<Memory*>& resources, const Size3& groups, uint32_t push) {
  const KernelInfo& kernel = module_->kernels[0];
  const ShaderInterface& shader = *kernel.shader;
  if (shader.push_bytes != 0) std::memcpy(&arguments_[shader.push_offset], &push, sizeof push);
  bindings_.clear();
  for (size_t i = 0; i < resources.size(); ++i) {
    bindings_.push_back({shader.resources[i].parameter, resources[i], 0, resources[i]->size()});
  }
  const Size3& local = *kernel.required_local_size;
  const Size3 global{groups[0] * local[0], groups[1] * local[1], groups[2] * local[2]};
  return {code_.get(), make_grid(global, local), arguments_, bindings_};
}

}  // namespace plait::test
