#include "api/kompute/storage.hpp"

#include <cstring>

#include "api/kompute/types.hpp"
#include "backend/vulkan/interop.hpp"

namespace plait::kompute {
namespace {

void check_image(const abi::Layout& layout) {
  if (layout.channels != 1 && layout.channels != 2 && layout.channels != 4) {
    fail(ErrorKind::InvalidArgument, "An image has 1, 2 or 4 channels, not {}.", layout.channels);
  }
  if (!channel_type(layout.data_type)) {
    fail(ErrorKind::InvalidArgument,
         "An image holds floats or integers of up to 32 bits, not the type {}.",
         abi::name_of(layout.data_type));
  }
}

}  // namespace

Storage::Storage(std::shared_ptr<Hardware> hardware, const abi::Layout& layout)
    : Resource(std::move(hardware)), layout_(layout) {
  if (is_image()) check_image(layout);
  if (layout.width == 0 || layout.height == 0 || layout.element_bytes == 0) {
    fail(ErrorKind::InvalidArgument, "A zero-sized {} cannot be made.", noun());
  }
  if (layout.width > UINT32_MAX / layout.height / layout.channels) {
    fail(ErrorKind::InvalidArgument, "The {} would have more than {} elements, which is the limit.",
         noun(), UINT32_MAX);
  }
  const DeviceInfo& device = this->hardware()->device().info();
  if (bytes() > device.max_allocation_bytes) {
    fail(ErrorKind::OutOfDeviceMemory, "The {} would take {} bytes, but {} allows at most {}.",
         noun(), bytes(), device.name, device.max_allocation_bytes);
  }
}

std::shared_ptr<core::Buffer> Storage::make_buffer(MemoryKind kind) const {
  core::StorageOptions options{.kind = kind, .starts_zeroed = kind == MemoryKind::Device};
  if (is_image()) {
    options.image = {static_cast<uint32_t>(layout_.width), layout_.height, layout_.channels,
                     channel_type(layout_.data_type).value()};
  }
  return std::make_shared<core::Buffer>(bytes(), options);
}

void Storage::allocate_host_copy() {
  std::shared_ptr<core::Buffer> buffer = make_buffer(MemoryKind::Host);
  host_address_ = buffer->storage().replica_on(hardware()->device()).memory->host_address();
  host_copy_ = std::move(buffer);
}

const std::shared_ptr<core::Buffer>& Storage::host_copy() {
  if (!host_copy_) {
    allocate_host_copy();
    std::memset(host_address_, 0, bytes());
  }
  return host_copy_;
}

const std::shared_ptr<core::Buffer>& Storage::bound() {
  if (is_shared() && !is_mirrored()) return host_copy();
  if (!device_copy_) device_copy_ = make_buffer(MemoryKind::Device);
  return device_copy_;
}

void* Storage::host() {
  if (has_host_copy()) host_copy();
  return host_address_;
}

void Storage::write(const void* data) {
  if (data == nullptr) fail(ErrorKind::InvalidArgument, "The data for the {} is null.", noun());
  if (!has_host_copy() || data == host_address_) return;
  if (!host_copy_) allocate_host_copy();
  hardware()->copy_on_host(data, host_address_, bytes());
}

void Storage::check_copy_to(const abi::Storage& target) const {
  const auto& other = static_cast<const Storage&>(target);
  if (layout_.data_type != other.layout_.data_type) {
    fail(ErrorKind::InvalidArgument, "A copy cannot change the type, here from {} to {}.",
         abi::name_of(layout_.data_type), abi::name_of(other.layout_.data_type));
  }
  if (elements() != other.elements() || bytes() != other.bytes()) {
    fail(ErrorKind::InvalidArgument,
         "A copy cannot change the size, here from {} elements ({} bytes) to {} ({} bytes).",
         elements(), bytes(), other.elements(), other.bytes());
  }
  if (is_image() && other.is_image() &&
      (layout_.width != other.layout_.width || layout_.height != other.layout_.height)) {
    fail(ErrorKind::InvalidArgument,
         "A copy cannot change the shape of an image, here from {} x {} to {} x {}.", layout_.width,
         layout_.height, other.layout_.width, other.layout_.height);
  }
}

std::shared_ptr<abi::Storage> Storage::sibling(const abi::Layout& layout) {
  return std::make_shared<Storage>(hardware(), layout);
}

void Storage::destroy() {
  // Plait's commands keep their buffers alive, but raw ones do not.
  if (is_exposed_) hardware()->finish();
  host_copy_.reset();
  device_copy_.reset();
  release_hardware();
}

const Memory& Storage::expose() {
  if (!hardware()->is_vulkan()) {
    fail(ErrorKind::Unsupported,
         "The {} has no Vulkan handle, since it is on {}. PLAIT_DEVICES=vulkan gives it one.",
         noun(), hardware()->device().info().name);
  }
  if (is_mirrored()) {
    fail(ErrorKind::Unsupported, "An image that is {} has no Vulkan handle: make it eDevice.",
         abi::name_of(layout_.memory_type));
  }
  core::Storage& storage = bound()->storage();
  const core::Storage::Replica& replica = storage.replica_on(hardware()->device());
  storage.assume_written(replica);
  is_exposed_ = true;
  return *replica.memory;
}

VkBuffer Storage::vulkan_buffer() {
  return backend::vulkan::buffer_of(expose());
}

VkImage Storage::vulkan_image() {
  return backend::vulkan::image_of(expose());
}

VkImageView Storage::vulkan_image_view() {
  return backend::vulkan::view_of(expose());
}

}  // namespace plait::kompute
