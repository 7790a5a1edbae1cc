#pragma once

#include "kompute/Core.hpp"
#include "kompute/logger/Logger.hpp"

namespace kp {

class Algorithm;
class OpCopy;

// What tensors and images have in common. The accessors of data touch only the host's copy.
class Memory {
 public:
  using MemoryTypes = detail::MemoryTypes;
  using DataTypes = detail::DataTypes;
  enum class Type { eTensor = 0, eImage = 1 };

  static std::string toString(MemoryTypes type) { return detail::name_of(type); }
  static std::string toString(DataTypes type) { return detail::name_of(type); }
  static uint32_t dataTypeMemorySize(DataTypes type) { return detail::size_of(type); }
  template <typename T>
  static constexpr DataTypes dataType() {
    return DataTypes::eCustom;
  }

  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  virtual ~Memory() = default;

  bool isInit() const { return mStorage != nullptr; }
  virtual void destroy() {
    if (mStorage) mStorage->destroy();
    adopt(nullptr, {mLayout.is_image, 0, 0, 0, 0, mLayout.data_type, mLayout.memory_type});
  }

  Type type() const { return mLayout.is_image ? Type::eImage : Type::eTensor; }
  MemoryTypes memoryType() const { return mLayout.memory_type; }
  DataTypes dataType() const { return mLayout.data_type; }
  uint32_t getX() const { return static_cast<uint32_t>(mLayout.width); }
  uint32_t getY() const { return mLayout.height; }
  // In elements.
  uint32_t size() const { return getX() * getY() * mLayout.channels; }
  uint32_t dataTypeMemorySize() const { return mLayout.element_bytes; }
  uint64_t memorySize() const { return uint64_t{size()} * dataTypeMemorySize(); }

  // Null for eStorage, and once destroyed.
  void* rawData() {
    if (mHostCopy == nullptr && mStorage) mHostCopy = mStorage->host();
    return mHostCopy;
  }
  template <typename T>
  T* data() {
    return static_cast<T*>(rawData());
  }
  template <typename T>
  std::vector<T> vector() {
    const T* first = data<T>();
    if (first == nullptr) return {};
    const uint64_t fitting = memorySize() / sizeof(T);
    return std::vector<T>(first, first + (fitting < size() ? fitting : size()));
  }

  void setData(const void* data, size_t bytes) {
    if (isInit() && bytes != memorySize()) {
      throw std::runtime_error("setData was given " + std::to_string(bytes) +
                               " bytes for memory of " + std::to_string(memorySize()) + ".");
    }
    storage().write(data);
  }
  template <typename T>
  void setData(const std::vector<T>& data) {
    setData(data.data(), data.size() * sizeof(T));
  }

  // For the `record` of an operation.
  void recordCopyFrom(const vk::CommandBuffer& commandBuffer,
                      const std::shared_ptr<Memory>& source) {
    detail::commands_of(commandBuffer)
        .copy(detail::alive(source, "The source of a copy is null.").storage(), storage());
  }
  void recordCopyFromStagingToDevice(const vk::CommandBuffer& commandBuffer) {
    detail::commands_of(commandBuffer).upload(storage());
  }
  void recordCopyFromDeviceToStaging(const vk::CommandBuffer& commandBuffer) {
    detail::commands_of(commandBuffer).download(storage());
  }
  // Commands take effect in order whatever the barriers say, so these only check that it exists.
  void recordPrimaryMemoryBarrier(const vk::CommandBuffer&, vk::AccessFlags, vk::AccessFlags,
                                  vk::PipelineStageFlags, vk::PipelineStageFlags) {
    storage();
  }
  void recordStagingMemoryBarrier(const vk::CommandBuffer&, vk::AccessFlags, vk::AccessFlags,
                                  vk::PipelineStageFlags, vk::PipelineStageFlags) {
    storage();
  }

  vk::DescriptorType getDescriptorType() const {
    return mLayout.is_image ? vk::DescriptorType::eStorageImage
                            : vk::DescriptorType::eStorageBuffer;
  }
  // Needs a Vulkan device. The result points into this object.
  virtual vk::WriteDescriptorSet constructDescriptorSet(vk::DescriptorSet descriptorSet,
                                                        uint32_t binding) = 0;

 protected:
  Memory(detail::Runtime& runtime, const detail::Layout& layout)
      : mLayout(layout), mStorage(runtime.make_storage(layout)) {}

  const detail::Layout& layout() const { return mLayout; }
  detail::Storage& storage() const {
    return detail::alive(mStorage, mLayout.is_image ? "The image has been destroyed."
                                                    : "The tensor has been destroyed.");
  }
  void adopt(std::shared_ptr<detail::Storage> storage, const detail::Layout& layout) {
    mLayout = layout;
    mStorage = std::move(storage);
    mHostCopy = nullptr;
  }

 private:
  friend class Algorithm;
  friend class OpCopy;

  detail::Layout mLayout;
  std::shared_ptr<detail::Storage> mStorage;
  void* mHostCopy = nullptr;
};

#define PLAIT_DATA_TYPE(T, name)                      \
  template <>                                         \
  constexpr Memory::DataTypes Memory::dataType<T>() { \
    return DataTypes::name;                           \
  }
PLAIT_DATA_TYPE(bool, eBool)
PLAIT_DATA_TYPE(int8_t, eChar)
PLAIT_DATA_TYPE(uint8_t, eUnsignedChar)
PLAIT_DATA_TYPE(int16_t, eShort)
PLAIT_DATA_TYPE(uint16_t, eUnsignedShort)
PLAIT_DATA_TYPE(int32_t, eInt)
PLAIT_DATA_TYPE(uint32_t, eUnsignedInt)
PLAIT_DATA_TYPE(float, eFloat)
PLAIT_DATA_TYPE(double, eDouble)
#undef PLAIT_DATA_TYPE

}  // namespace kp
