#pragma once

#include "kompute/Image.hpp"
#include "kompute/Sequence.hpp"
#include "kompute/detail/Managed.hpp"

namespace kp {

// Makes tensors, images, algorithms and sequences on one device, and destroys them at its own end.
class Manager {
  using MemoryTypes = Memory::MemoryTypes;
  using DataTypes = Memory::DataTypes;

 public:
  Manager() : Manager(0) {}
  // `deviceIndex` counts the devices of `listDevices`. There is one queue for each family index.
  Manager(uint32_t deviceIndex, const std::vector<uint32_t>& familyQueueIndices = {},
          const std::vector<std::string>& desiredExtensions = {})
      : mRuntime(detail::open_runtime(deviceIndex, familyQueueIndices, desiredExtensions)) {}
  // On the program's own Vulkan device. Such a manager destroys nothing, and needs a queue in order
  // to make sequences. Passing one here is Plait's addition to the API.
  Manager(const std::shared_ptr<vk::Instance>& instance,
          const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
          const std::shared_ptr<vk::Device>& device,
          const std::shared_ptr<vk::Queue>& queue = nullptr, uint32_t familyIndex = 0)
      : mRuntime(detail::borrow_runtime(detail::plain(instance), detail::plain(physicalDevice),
                                        detail::plain(device), detail::plain(queue), familyIndex)),
        mManages(false) {}
  Manager(const Manager&) = delete;
  Manager& operator=(const Manager&) = delete;
  ~Manager() { destroy(); }

  // It can record `totalTimestamps` operations with timestamps or, with zero, any number without.
  std::shared_ptr<Sequence> sequence(uint32_t queueIndex = 0, uint32_t totalTimestamps = 0) {
    return make<Sequence>(mSequences, runtime().make_commands(queueIndex, totalTimestamps));
  }

  template <typename T>
  std::shared_ptr<TensorT<T>> tensorT(const std::vector<T>& data,
                                      MemoryTypes type = MemoryTypes::eDevice) {
    return make<TensorT<T>>(mMemories, runtime(), data.data(), data.size(), type);
  }
  // The type of the count is deduced, so that `{3}` remains a list of one value.
  template <typename T, typename Count, std::enable_if_t<std::is_integral<Count>::value, int> = 0>
  std::shared_ptr<TensorT<T>> tensorT(Count count, MemoryTypes type = MemoryTypes::eDevice) {
    return make<TensorT<T>>(mMemories, runtime(), nullptr, static_cast<uint64_t>(count), type);
  }
  std::shared_ptr<TensorT<float>> tensor(const std::vector<float>& data,
                                         MemoryTypes type = MemoryTypes::eDevice) {
    return tensorT(data, type);
  }
  std::shared_ptr<Tensor> tensor(const void* data, uint32_t count, uint32_t elementBytes,
                                 DataTypes dataType, MemoryTypes type = MemoryTypes::eDevice) {
    return make<Tensor>(mMemories, runtime(), data, count, elementBytes, dataType, type);
  }
  std::shared_ptr<Tensor> tensor(uint32_t count, uint32_t elementBytes, DataTypes dataType,
                                 MemoryTypes type = MemoryTypes::eDevice) {
    return tensor(nullptr, count, elementBytes, dataType, type);
  }

  // Each way to make an image takes its data or not, and a tiling or not.
  template <typename T>
  std::shared_ptr<ImageT<T>> imageT(const std::vector<T>& data, uint32_t width, uint32_t height,
                                    uint32_t channels, vk::ImageTiling tiling,
                                    MemoryTypes type = MemoryTypes::eDevice) {
    return make<ImageT<T>>(mMemories, runtime(), data, width, height, channels, tiling, type);
  }
  template <typename T>
  std::shared_ptr<ImageT<T>> imageT(const std::vector<T>& data, uint32_t width, uint32_t height,
                                    uint32_t channels, MemoryTypes type = MemoryTypes::eDevice) {
    return imageT(data, width, height, channels, vk::ImageTiling::eLinear, type);
  }
  template <typename T, typename... TilingAndType>
  std::shared_ptr<ImageT<T>> imageT(uint32_t width, uint32_t height, uint32_t channels,
                                    TilingAndType... rest) {
    return imageT(std::vector<T>(), width, height, channels, rest...);
  }
  template <typename... TilingAndType>
  std::shared_ptr<ImageT<float>> image(const std::vector<float>& data, uint32_t width,
                                       uint32_t height, uint32_t channels, TilingAndType... rest) {
    return imageT(data, width, height, channels, rest...);
  }
  std::shared_ptr<ImageT<float>> image(uint32_t width, uint32_t height, uint32_t channels,
                                       vk::ImageTiling tiling,
                                       MemoryTypes type = MemoryTypes::eDevice) {
    return imageT<float>(width, height, channels, tiling, type);
  }
  std::shared_ptr<ImageT<float>> image(uint32_t width, uint32_t height, uint32_t channels,
                                       MemoryTypes type = MemoryTypes::eDevice) {
    return imageT<float>(width, height, channels, type);
  }
  std::shared_ptr<Image> image(const void* data, size_t count, uint32_t width, uint32_t height,
                               uint32_t channels, DataTypes dataType, vk::ImageTiling tiling,
                               MemoryTypes type = MemoryTypes::eDevice) {
    return make<Image>(mMemories, runtime(), data, count, width, height, channels, dataType, tiling,
                       type);
  }
  std::shared_ptr<Image> image(const void* data, size_t count, uint32_t width, uint32_t height,
                               uint32_t channels, DataTypes dataType,
                               MemoryTypes type = MemoryTypes::eDevice) {
    return image(data, count, width, height, channels, dataType, vk::ImageTiling::eLinear, type);
  }
  template <typename... TilingAndType>
  std::shared_ptr<Image> image(uint32_t width, uint32_t height, uint32_t channels,
                               DataTypes dataType, TilingAndType... rest) {
    return image(nullptr, 0, width, height, channels, dataType, rest...);
  }

  std::shared_ptr<Algorithm> algorithm(MemoryList memObjects = {},
                                       const std::vector<uint32_t>& spirv = {},
                                       const Workgroup& workgroup = {},
                                       const std::vector<float>& specializationConstants = {},
                                       const std::vector<float>& pushConstants = {}) {
    return algorithm<>(std::move(memObjects), spirv, workgroup, specializationConstants,
                       pushConstants);
  }
  template <typename S = float, typename P = float>
  std::shared_ptr<Algorithm> algorithm(MemoryList memObjects, const std::vector<uint32_t>& spirv,
                                       const Workgroup& workgroup,
                                       const std::vector<S>& specializationConstants,
                                       const std::vector<P>& pushConstants) {
    runtime();
    return make<Algorithm>(mAlgorithms, nullptr, std::move(memObjects), spirv, workgroup,
                           specializationConstants, pushConstants);
  }

  // Waits for work in flight.
  void destroy() {
    mSequences.destroy();
    mAlgorithms.destroy();
    mMemories.destroy();
    mRuntime.reset();
  }
  // Only forgets objects that no longer exist, which also happens by itself.
  void clear() {
    mSequences.forgetDead();
    mAlgorithms.forgetDead();
    mMemories.forgetDead();
  }

  vk::PhysicalDeviceProperties getDeviceProperties() const {
    VkPhysicalDeviceProperties properties{};
    runtime().describe(properties);
    return properties;
  }
  std::vector<vk::PhysicalDevice> listDevices() const {
    const std::vector<VkPhysicalDevice> handles = detail::list_devices(PLAIT_DISPATCHES_VULKAN);
    return std::vector<vk::PhysicalDevice>(handles.begin(), handles.end());
  }
  std::shared_ptr<vk::Instance> getVkInstance() const {
    if (!mRuntime) return nullptr;
    return std::make_shared<vk::Instance>(mRuntime->instance(PLAIT_DISPATCHES_VULKAN));
  }

 private:
  detail::Runtime& runtime() const {
    return detail::alive(mRuntime, "The manager has been destroyed.");
  }

  template <typename T, typename Base, typename... Args>
  std::shared_ptr<T> make(detail::Managed<Base>& managed, Args&&... args) {
    auto object = std::make_shared<T>(std::forward<Args>(args)...);
    if (mManages) managed.add(object);
    return object;
  }

  std::shared_ptr<detail::Runtime> mRuntime;
  bool mManages = true;
  detail::Managed<Sequence> mSequences;
  detail::Managed<Algorithm> mAlgorithms;
  detail::Managed<Memory> mMemories;
};

}  // namespace kp
