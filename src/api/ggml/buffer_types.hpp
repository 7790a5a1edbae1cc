#pragma once

#include "api/ggml/abi.hpp"
#include "device/device.hpp"

namespace plait::ggml {

class Buffer;
class Device;

// Makes buffers on a device, or in pinned host memory that it copies at full speed.
class BufferType {
 public:
  BufferType(Device& device, MemoryKind kind);
  BufferType(const BufferType&) = delete;

  abi::BufferType* handle() { return &handle_; }
  // Whether the address lies in one of its buffers of pinned memory.
  bool has_pinned(const void* address);

 private:
  class Pinned;

  static BufferType& of(abi::BufferType* handle);
  abi::Buffer* allocate(size_t size);

  abi::BufferType handle_{};
  Device& device_;
  const MemoryKind kind_;
  const std::string name_;
  std::mutex mutex_;
  std::map<const void*, const void*> pinned_;  // From each start to its end.
};

// Null unless the tensor lies in a buffer on one of Plait's devices.
Buffer* buffer_of(const abi::Tensor& tensor);

}  // namespace plait::ggml
