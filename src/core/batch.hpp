#pragma once

#include "core/queue.hpp"

namespace plait::core {

// Commands that run once, as one: no other command comes between them, and one event stands for
// them all.
class Batch {
 public:
  struct HostUse {
    std::shared_ptr<Buffer> buffer;
    Access access = Access::Read;
  };
  // Gets the bytes of each buffer that it uses.
  using HostFunction = std::function<void(std::span<const std::span<std::byte>>)>;

  explicit Batch(Queue& queue) : queue_(queue), jobs_(queue.new_job()) {}

  void launch(const Kernel& kernel, const Grid& grid);
  // The function may not call into a queue. If it throws, the event fails and the queue goes on.
  void call_host(std::span<const HostUse> uses, HostFunction function);
  // Calls a brief function once the commands have completed, with the same effect if it throws.
  void check_afterwards(std::function<void()> check);

  std::shared_ptr<Event> run(const Order& order = {}) &&;

 private:
  Job& next_job();

  Queue& queue_;
  Queue::Jobs jobs_;
  bool is_empty_ = true;
};

}  // namespace plait::core
