#pragma once

#include "kompute/Algorithm.hpp"

namespace kp {

// One step of a sequence. On any device, `record` may pass the command buffer to the `record...`
// methods of tensors, images, algorithms and other operations. On a Vulkan device it may also
// record raw commands. The other two run on the host, around each evaluation, with a null buffer.
class OpBase {
 public:
  virtual ~OpBase() = default;

  virtual void record(const vk::CommandBuffer& commandBuffer) = 0;
  virtual void preEval(const vk::CommandBuffer& commandBuffer) = 0;
  virtual void postEval(const vk::CommandBuffer& commandBuffer) = 0;
};

namespace detail {

// An operation that does all its work in recorded commands.
class RecordedOp : public OpBase {
 public:
  void preEval(const vk::CommandBuffer& /*commandBuffer*/) override {}
  void postEval(const vk::CommandBuffer& /*commandBuffer*/) override {}
};

}  // namespace detail
}  // namespace kp
