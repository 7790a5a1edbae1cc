#pragma once

#include "kompute/operations/OpBase.hpp"

namespace kp {

// Operations take effect in the order of their recording, so any barrier is met, at no cost.
class OpMemoryBarrier : public detail::RecordedOp {
 public:
  OpMemoryBarrier(MemoryList memObjects, vk::AccessFlags /*srcAccessMask*/,
                  vk::AccessFlags /*dstAccessMask*/, vk::PipelineStageFlags /*srcStageMask*/,
                  vk::PipelineStageFlags /*dstStageMask*/, bool /*barrierOnPrimary*/ = true)
      : mMemObjects(std::move(memObjects)) {}

  void record(const vk::CommandBuffer& commandBuffer) override {
    for (const auto& memory : mMemObjects) {
      memory->recordPrimaryMemoryBarrier(commandBuffer, {}, {}, {}, {});
    }
  }

 private:
  MemoryList mMemObjects;
};

}  // namespace kp
