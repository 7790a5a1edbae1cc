#pragma once

#include "kompute/Tensor.hpp"

namespace kp {

// A two-dimensional storage image of 1, 2 or 4 channels. The host sees it as rows of pixels. The
// device chooses the tiling: the one given is only checked.
class Image : public Memory {
 public:
  // For Manager. `count` is the number of elements at `data`, which may be null.
  Image(detail::Runtime& runtime, const void* data, size_t count, uint32_t width, uint32_t height,
        uint32_t channels, DataTypes dataType, vk::ImageTiling tiling, MemoryTypes memoryType)
      : Memory(runtime, {true, width, height, channels, dataTypeMemorySize(dataType), dataType,
                         memoryType}) {
    if (tiling == vk::ImageTiling::eOptimal && memoryType != MemoryTypes::eDevice &&
        memoryType != MemoryTypes::eStorage) {
      throw std::runtime_error("The image is " + toString(memoryType) +
                               ", and optimal tiling is only supported for eDevice and eStorage.");
    }
    if (data == nullptr) return;
    if (count < size()) {
      throw std::runtime_error("The image has " + std::to_string(size()) +
                               " elements, but its data has only " + std::to_string(count) + ".");
    }
    storage().write(data);
  }

  // On the program's own Vulkan device.
  Image(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
        const std::shared_ptr<vk::Device>& device, const void* data, size_t count, uint32_t width,
        uint32_t height, uint32_t channels, DataTypes dataType, vk::ImageTiling tiling,
        MemoryTypes memoryType = MemoryTypes::eDevice)
      : Image(*detail::borrow(physicalDevice, device), data, count, width, height, channels,
              dataType, tiling, memoryType) {}
  Image(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
        const std::shared_ptr<vk::Device>& device, const void* data, size_t count, uint32_t width,
        uint32_t height, uint32_t channels, DataTypes dataType,
        MemoryTypes memoryType = MemoryTypes::eDevice)
      : Image(physicalDevice, device, data, count, width, height, channels, dataType,
              vk::ImageTiling::eLinear, memoryType) {}
  Image(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
        const std::shared_ptr<vk::Device>& device, uint32_t width, uint32_t height,
        uint32_t channels, DataTypes dataType, vk::ImageTiling tiling,
        MemoryTypes memoryType = MemoryTypes::eDevice)
      : Image(physicalDevice, device, nullptr, 0, width, height, channels, dataType, tiling,
              memoryType) {}
  Image(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
        const std::shared_ptr<vk::Device>& device, uint32_t width, uint32_t height,
        uint32_t channels, DataTypes dataType, MemoryTypes memoryType = MemoryTypes::eDevice)
      : Image(physicalDevice, device, nullptr, 0, width, height, channels, dataType, memoryType) {}

  uint32_t getNumChannels() const { return layout().channels; }

  // An image stays in the general layout, in which every command can use it.
  vk::ImageLayout getPrimaryImageLayout() const { return vk::ImageLayout::eGeneral; }
  void recordPrimaryImageBarrier(const vk::CommandBuffer&, vk::AccessFlags, vk::AccessFlags,
                                 vk::PipelineStageFlags, vk::PipelineStageFlags, vk::ImageLayout) {
    storage();
  }

  // These need a Vulkan device, and an image that is eDevice or eStorage.
  std::shared_ptr<vk::Image> getPrimaryImage() {
    return std::make_shared<vk::Image>(storage().vulkan_image());
  }
  vk::WriteDescriptorSet constructDescriptorSet(vk::DescriptorSet descriptorSet,
                                                uint32_t binding) override {
    mDescriptor.imageView = vk::ImageView(storage().vulkan_image_view());
    mDescriptor.imageLayout = getPrimaryImageLayout();
    return {descriptorSet, binding, 0, 1, getDescriptorType(), &mDescriptor};
  }

 private:
  vk::DescriptorImageInfo mDescriptor;
};

template <typename T>
class ImageT : public Image {
 public:
  // For Manager. Without data, the image starts as zeros.
  ImageT(detail::Runtime& runtime, const std::vector<T>& data, uint32_t width, uint32_t height,
         uint32_t channels, vk::ImageTiling tiling, MemoryTypes memoryType)
      : Image(runtime, data.empty() ? nullptr : data.data(), data.size(), width, height, channels,
              Memory::dataType<T>(), tiling, memoryType) {}

  // On the program's own Vulkan device.
  ImageT(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
         const std::shared_ptr<vk::Device>& device, const std::vector<T>& data, uint32_t width,
         uint32_t height, uint32_t channels, vk::ImageTiling tiling,
         MemoryTypes memoryType = MemoryTypes::eDevice)
      : ImageT(*detail::borrow(physicalDevice, device), data, width, height, channels, tiling,
               memoryType) {}
  ImageT(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
         const std::shared_ptr<vk::Device>& device, const std::vector<T>& data, uint32_t width,
         uint32_t height, uint32_t channels, MemoryTypes memoryType = MemoryTypes::eDevice)
      : ImageT(physicalDevice, device, data, width, height, channels, vk::ImageTiling::eLinear,
               memoryType) {}
  ImageT(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
         const std::shared_ptr<vk::Device>& device, uint32_t width, uint32_t height,
         uint32_t channels, vk::ImageTiling tiling, MemoryTypes memoryType = MemoryTypes::eDevice)
      : ImageT(physicalDevice, device, std::vector<T>(), width, height, channels, tiling,
               memoryType) {}
  ImageT(const std::shared_ptr<vk::PhysicalDevice>& physicalDevice,
         const std::shared_ptr<vk::Device>& device, uint32_t width, uint32_t height,
         uint32_t channels, MemoryTypes memoryType = MemoryTypes::eDevice)
      : ImageT(physicalDevice, device, std::vector<T>(), width, height, channels, memoryType) {}

  using Memory::data;
  using Memory::vector;

  T* data() { return Memory::data<T>(); }
  std::vector<T> vector() { return Memory::vector<T>(); }
  T& operator[](size_t index) { return data()[index]; }
};

}  // namespace kp
