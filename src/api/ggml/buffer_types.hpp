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

 private:
  static BufferType& of(abi::BufferType* handle);
  abi::Buffer* allocate(size_t size);

  abi::BufferType handle_{};
  Device& device_;
  const MemoryKind kind_;
  const std::string name_;
};

// Null unless the tensor lies in a buffer on one of Plait's devices.
Buffer* buffer_of(const abi::Tensor& tensor);

}  // namespace plait::ggml
