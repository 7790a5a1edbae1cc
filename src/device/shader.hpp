// What is particular to Vulkan compute shaders among kernels.
#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.hpp"

namespace plait {

// The value of one specialization constant. Its bytes are never converted.
struct Specialization {
  uint32_t id = 0;
  Bytes value;
};

// Integer channels are not normalized.
enum class ChannelType : uint32_t { Float32, Int32, Uint32, Int16, Uint16, Int8, Uint8 };

// A two-dimensional storage image. Copies see it as rows of pixels with no padding.
struct ImageShape {
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t channels = 0;  // 1, 2 or 4.
  ChannelType type = ChannelType::Float32;

  uint64_t pixel_bytes() const {
    return uint64_t{channels} * (type >= ChannelType::Int8    ? 1
                                 : type >= ChannelType::Int16 ? 2
                                                              : 4);
  }
  uint64_t bytes() const { return pixel_bytes() * width * height; }
};

enum class ResourceKind { StorageBuffer, UniformBuffer, StorageImage };

// A descriptor that the shader uses. Variables that alias one descriptor are one resource.
struct ShaderResource {
  uint32_t set = 0;
  uint32_t binding = 0;
  ResourceKind kind = ResourceKind::StorageBuffer;
  uint32_t parameter = 0;    // Its Buffer parameter.
  uint64_t least_bytes = 0;  // Of a block, before any runtime array.
};

struct ShaderInterface {
  std::vector<ShaderResource> resources;  // By set, then binding.
  // The push constants lie in the argument block as the shader lays them out. They are the user's
  // Value parameters, of 4 bytes each.
  uint32_t push_offset = 0;
  uint32_t push_bytes = 0;
};

}  // namespace plait
