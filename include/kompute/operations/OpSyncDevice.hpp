#pragma once

#include "kompute/operations/OpBase.hpp"

namespace kp {

// Uploads what the host's copies hold when it runs. Only eDevice memory has anything to sync.
class OpSyncDevice : public detail::RecordedOp {
 public:
  OpSyncDevice(MemoryList memObjects) : mMemObjects(std::move(memObjects)) {
    mMemObjects.requireAtLeast(1, "OpSyncDevice");
  }

  void record(const vk::CommandBuffer& commandBuffer) override {
    for (const auto& memory : mMemObjects) memory->recordCopyFromStagingToDevice(commandBuffer);
  }

 private:
  MemoryList mMemObjects;
};

}  // namespace kp
