// What the tests of the Vulkan back end share. They run under the validation layer, with its
// synchronization checks, and any message from it fails the test.
#pragma once

#include "backend/vulkan/interop.hpp"
#include "device/workbench.hpp"

namespace plait::test {

// "vulkan_0" and so on. Throws if there are none.
const std::vector<TestDevice>& vulkan_devices();

#define PLAIT_ON_VULKAN(Suite)                                                          \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(plait::test::vulkan_devices()), \
                           testing::PrintToStringParamName())

// The layer's messages during `action`, which then do not fail the test.
std::string validation_messages_of(const std::function<void()>& action);

// Any of Vulkan's functions, by name.
#define PLAIT_VK(name) reinterpret_cast<PFN_##name>(plait::test::vulkan_function(#name))
PFN_vkVoidFunction vulkan_function(const char* name);

class TestShader {
 public:
  // The GLSL follows a `#version` line.
  TestShader(Device& device, const std::string& glsl,
             const std::vector<Specialization>& constants = {});
  TestShader(Device& device, const std::vector<uint32_t>& spirv,
             const std::vector<Specialization>& constants);

  // The resources go in the order of their sets and bindings. Valid until the next call.
  Dispatch on(const std::vector<Memory*>& resources, const Size3& groups, uint32_t push = 0);

 private:
  std::shared_ptr<const Module> module_;
  std::unique_ptr<Code> code_;
  Bytes arguments_;
  std::vector<Binding> bindings_;
};

class VulkanTest : public DeviceTest {
 protected:
  using Words = std::vector<uint32_t>;

  std::unique_ptr<Memory> zeros(size_t words) {
    return memory_with(device(), *stream, Bytes(words * sizeof(uint32_t)));
  }
  Words words(Memory& memory) { return contents<uint32_t>(*stream, memory); }

  std::unique_ptr<Stream> stream = device().make_stream();
};

}  // namespace plait::test
