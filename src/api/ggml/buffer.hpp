#pragma once

#include "api/ggml/tensors.hpp"
#include "core/queue.hpp"

namespace plait::ggml {

class Device;

// Memory on a device. Quantized weights lie in it in panels (ops/panels.hpp), unseen by ggml: if
// anything but a product touches their bytes, they go back into rows and stay so.
class Buffer {
 public:
  Buffer(Device& device, uint64_t size);
  Buffer(const Buffer&) = delete;
  ~Buffer();

  Device& device() const { return device_; }
  const std::shared_ptr<core::Buffer>& memory() const { return memory_; }
  // ggml counts addresses from here. The host may not touch them.
  std::byte* base() const { return base_; }

  // These block.
  void write(const abi::Tensor& tensor, size_t offset, ByteView bytes);
  void read(const abi::Tensor& tensor, size_t offset, std::span<std::byte> bytes);
  void fill(const std::byte* start, size_t size, uint8_t value);

  // For a copy of bytes as ggml knows them.
  core::Region region_in_rows(const std::byte* start, size_t size);
  void keep_in_rows(const abi::Tensor& tensor);
  void prefer_panels(const abi::Tensor& tensor);
  bool is_in_panels(const abi::Tensor& tensor);

 private:
  struct Weights {
    ops::Tensor layout;
    bool is_in_panels = false;
  };
  using Lock = std::scoped_lock<std::mutex>;

  // These need the lock.
  Weights* find(const abi::Tensor& tensor);
  void release_panels(const std::byte* start, size_t size);
  void store_in_panels(const abi::Tensor& tensor, const ops::Tensor& layout, const std::byte* rows);
  void upload_in_panels(const std::byte* start, const ops::Tensor& layout, const std::byte* rows);
  void load_from_panels(const std::byte* start, const ops::Tensor& layout, std::byte* rows);

  core::Region region(const std::byte* start) const;
  void upload(const std::byte* start, ByteView bytes);
  void download(const std::byte* start, std::span<std::byte> bytes);

  Device& device_;
  const std::shared_ptr<core::Buffer> memory_;
  std::byte* base_;
  std::mutex mutex_;
  std::map<const std::byte*, Weights> weights_;
};

// The bytes to set aside for it.
size_t room_for(const abi::Tensor& tensor);
// False, and does nothing, unless both lie on the queue's device.
bool copy_tensor(core::Queue& queue, const abi::Tensor& from, const abi::Tensor& to,
                 const core::Order& order = {});

}  // namespace plait::ggml
