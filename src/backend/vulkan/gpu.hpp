#pragma once

#include "backend/common/accelerator.hpp"
#include "backend/vulkan/vulkan_memory.hpp"
#include "backend/vulkan/vulkan_timestamp.hpp"

namespace plait::backend::vulkan {

// What all the objects of one logical device share.
class Gpu final : public Accelerator {
 public:
  // Takes what a Context takes.
  template <typename... Arguments>
  explicit Gpu(const Adapter& adapter, const Arguments&... arguments)
      : context_(adapter, arguments...) {}

  Context& context() { return context_; }
  MemoryPool& pool(MemoryKind kind) { return kind == MemoryKind::Host ? pinned_ : device_memory_; }
  DeviceClock& clock() { return clock_; }

  std::unique_ptr<Memory> allocate_staging(uint64_t size) override {
    return pinned_.allocate(size);
  }
  bool copies_between_pinned() const override { return true; }
  bool is_copied_whole(const Memory& memory) const override {
    return resource_of(memory).image != nullptr;
  }
  bool can_record(const Step& step) const override {
    return step.route == Route::Device || step.route == Route::Timestamp;
  }
  std::unique_ptr<NativeCommands> record(std::span<const SavedStep> steps) override;

 private:
  Context context_;
  MemoryPool device_memory_{context_, MemoryKind::Device};
  MemoryPool pinned_{context_, MemoryKind::Host};
  DeviceClock clock_{context_};
};

}  // namespace plait::backend::vulkan
