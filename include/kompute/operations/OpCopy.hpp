#pragma once

#include "kompute/operations/OpBase.hpp"

namespace kp {

// Copies the first tensor or image to the others: device copy to device copy, and host copy to host
// copy. Their sizes and types must agree.
class OpCopy : public detail::RecordedOp {
 public:
  OpCopy(MemoryList memObjects) : mMemObjects(std::move(memObjects)) {
    mMemObjects.requireAtLeast(2, "A copy");
  }

  void record(const vk::CommandBuffer& commandBuffer) override {
    detail::Commands& commands = detail::commands_of(commandBuffer);
    for (size_t index = 1; index < mMemObjects.size(); ++index) {
      commands.copy(mMemObjects[0]->storage(), mMemObjects[index]->storage());
      commands.copy_on_host(mMemObjects[0]->storage(), mMemObjects[index]->storage());
    }
  }

 protected:
  void check() const {
    for (const auto& target : mMemObjects) {
      mMemObjects[0]->storage().check_copy_to(target->storage());
    }
  }

 private:
  MemoryList mMemObjects;
};

}  // namespace kp
