#pragma once

#include "kompute/Memory.hpp"

namespace kp {

// An array that a shader binds as a buffer. Without data, it starts as zeros.
class Tensor : public Memory {
 public:
  using TensorTypes = MemoryTypes;
  using TensorDataTypes = DataTypes;

  // For Manager.
  Tensor(detail::Runtime& runtime, const void* data, uint64_t count, uint32_t elementBytes,
         DataTypes dataType, MemoryTypes memoryType)
      : Memory(runtime, {false, count, 1, 1, elementBytes, dataType, memoryType}) {
    if (data != nullptr) storage().write(data);
  }

  // On the program's own Vulkan device.
  Tensor(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
         const std::shared_ptr<vk::Device>& device, const void* data, uint32_t count,
         uint32_t elementBytes, DataTypes dataType, MemoryTypes memoryType = MemoryTypes::eDevice)
      : Tensor(*detail::borrow(physicalDevice, device), data, count, elementBytes, dataType,
               memoryType) {}
  Tensor(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
         const std::shared_ptr<vk::Device>& device, uint32_t count, uint32_t elementBytes,
         DataTypes dataType, MemoryTypes memoryType = MemoryTypes::eDevice)
      : Tensor(physicalDevice, device, nullptr, count, elementBytes, dataType, memoryType) {}

  // Algorithms and sequences that use the tensor must then be rebuilt and recorded again.
  void rebuild(const void* data, uint32_t count, uint32_t elementBytes) {
    const detail::Layout resized{false, count, 1, 1, elementBytes, dataType(), memoryType()};
    std::shared_ptr<detail::Storage> replacement = storage().sibling(resized);
    if (data != nullptr) replacement->write(data);
    storage().destroy();
    adopt(std::move(replacement), resized);
  }

  TensorTypes tensorType() const { return memoryType(); }
  void setRawData(const void* data) { storage().write(data); }

  void recordPrimaryBufferMemoryBarrier(const vk::CommandBuffer&, vk::AccessFlags, vk::AccessFlags,
                                        vk::PipelineStageFlags, vk::PipelineStageFlags) {
    storage();
  }
  void recordStagingBufferMemoryBarrier(const vk::CommandBuffer&, vk::AccessFlags, vk::AccessFlags,
                                        vk::PipelineStageFlags, vk::PipelineStageFlags) {
    storage();
  }

  // These need a Vulkan device.
  std::shared_ptr<vk::Buffer> getPrimaryBuffer() {
    return std::make_shared<vk::Buffer>(storage().vulkan_buffer());
  }
  vk::DescriptorBufferInfo constructDescriptorBufferInfo() {
    return {vk::Buffer(storage().vulkan_buffer()), 0, memorySize()};
  }
  vk::WriteDescriptorSet constructDescriptorSet(vk::DescriptorSet descriptorSet,
                                                uint32_t binding) override {
    mDescriptor = constructDescriptorBufferInfo();
    return {descriptorSet, binding, 0, 1, getDescriptorType(), nullptr, &mDescriptor};
  }

 private:
  vk::DescriptorBufferInfo mDescriptor;
};

template <typename T>
class TensorT : public Tensor {
 public:
  // For Manager.
  TensorT(detail::Runtime& runtime, const T* data, uint64_t count, MemoryTypes memoryType)
      : Tensor(runtime, data, count, sizeof(T), Memory::dataType<T>(), memoryType) {}

  // On the program's own Vulkan device.
  TensorT(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
          const std::shared_ptr<vk::Device>& device, const std::vector<T>& data,
          MemoryTypes memoryType = MemoryTypes::eDevice)
      : TensorT(*detail::borrow(physicalDevice, device), data.data(), data.size(), memoryType) {}
  template <typename Count, std::enable_if_t<std::is_integral<Count>::value, int> = 0>
  TensorT(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
          const std::shared_ptr<vk::Device>& device, Count count,
          MemoryTypes memoryType = MemoryTypes::eDevice)
      : TensorT(*detail::borrow(physicalDevice, device), nullptr, static_cast<uint64_t>(count),
                memoryType) {}

  using Memory::data;
  using Memory::setData;
  using Memory::vector;

  T* data() { return Memory::data<T>(); }
  std::vector<T> vector() { return Memory::vector<T>(); }
  T& operator[](size_t index) { return data()[index]; }
  void setData(const std::vector<T>& values) { Memory::setData(values); }
};

}  // namespace kp
