#pragma once

#include "backend/common/step.hpp"
#include "backend/common/waiting.hpp"
#include "backend/cpu/scheduler.hpp"

namespace plait::backend {

// What streams and recordings need of a GPU, whichever driver serves it.
class Accelerator : public Interface {
 public:
  Accelerator();

  virtual std::unique_ptr<Memory> allocate_staging(uint64_t size) = 0;
  // Whether the GPU can reach the memory behind a plain pointer.
  virtual bool is_pinned(const Place& /*place*/, const Size3& /*extent*/) { return false; }
  // Whether the driver copies from one pinned buffer to another without blocking its caller.
  virtual bool copies_between_pinned() const { return false; }
  virtual bool is_copied_whole(const Memory& /*memory*/) const { return false; }
  virtual bool can_record(const Step& step) const = 0;
  // Null if the steps are better issued one by one.
  virtual std::unique_ptr<NativeCommands> record(std::span<const SavedStep> steps) = 0;

  // Both sides must be addressable by the host. Several threads share a large copy.
  void copy_on_host(const Copy& copy);

  const ProcessMark& mark() const { return mark_; }

 private:
  const ProcessMark mark_;
  cpu::Scheduler copiers_;
};

}  // namespace plait::backend
