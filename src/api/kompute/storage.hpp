#pragma once

#include "api/kompute/resource.hpp"

namespace plait::kompute {

// The one or two copies of a tensor or an image. Each is allocated when it is first used. The
// host's is memory that the device can copy directly.
class Storage final : public abi::Storage,
                      public Resource,
                      public std::enable_shared_from_this<Storage> {
 public:
  // Throws InvalidArgument for a bad layout, and OutOfDeviceMemory for one that is too large.
  Storage(std::shared_ptr<Hardware> hardware, const abi::Layout& layout);

  bool is_image() const { return layout_.is_image; }
  const char* noun() const { return is_image() ? "image" : "tensor"; }
  uint64_t bytes() const { return elements() * layout_.element_bytes; }

  bool has_host_copy() const { return layout_.memory_type != abi::MemoryTypes::eStorage; }
  bool needs_syncs() const { return layout_.memory_type == abi::MemoryTypes::eDevice; }
  // Vulkan cannot bind host memory as an image. So one that should have a single copy has a second,
  // which follows the host's around each dispatch.
  bool is_mirrored() const { return is_shared() && is_image() && hardware()->is_vulkan(); }

  const std::shared_ptr<core::Buffer>& host_copy();
  // What copies read and write.
  const std::shared_ptr<core::Buffer>& primary() { return is_shared() ? host_copy() : bound(); }
  // What shaders read and write.
  const std::shared_ptr<core::Buffer>& bound();

  void* host() override;
  void write(const void* data) override;
  void check_copy_to(const abi::Storage& target) const override;
  std::shared_ptr<abi::Storage> sibling(const abi::Layout& layout) override;
  void destroy() override;
  VkBuffer vulkan_buffer() override;
  VkImage vulkan_image() override;
  VkImageView vulkan_image_view() override;

 private:
  uint64_t elements() const { return layout_.width * layout_.height * layout_.channels; }
  bool is_shared() const { return has_host_copy() && !needs_syncs(); }
  std::shared_ptr<core::Buffer> make_buffer(MemoryKind kind) const;
  void allocate_host_copy();
  const Memory& expose();

  const abi::Layout layout_;
  std::shared_ptr<core::Buffer> host_copy_;
  std::shared_ptr<core::Buffer> device_copy_;
  std::byte* host_address_ = nullptr;
  bool is_exposed_ = false;  // The program has its Vulkan handle.
};

}  // namespace plait::kompute
