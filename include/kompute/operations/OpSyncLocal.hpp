#pragma once

#include "kompute/operations/OpBase.hpp"

namespace kp {

// Downloads the device's copies into the host's. Only eDevice memory has anything to sync.
class OpSyncLocal : public detail::RecordedOp {
 public:
  OpSyncLocal(MemoryList memObjects) : mMemObjects(std::move(memObjects)) {
    mMemObjects.requireAtLeast(1, "OpSyncLocal");
  }

  void record(const vk::CommandBuffer& commandBuffer) override {
    for (const auto& memory : mMemObjects) memory->recordCopyFromDeviceToStaging(commandBuffer);
  }

 private:
  MemoryList mMemObjects;
};

}  // namespace kp
