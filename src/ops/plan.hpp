#pragma once

#include "core/batch.hpp"
#include "ops/kernel_source.hpp"

namespace plait::ops {

using Scalar = std::variant<int64_t, double>;

// Scratch memory that the plans of one queue share while any of them is in flight.
class Workspace {
 public:
  std::shared_ptr<core::Buffer> borrow(uint64_t bytes);

 private:
  std::mutex mutex_;
  std::weak_ptr<core::Buffer> buffer_;
};

// The compiled steps of some operations on one device. Operations add to it, and throw Misfit for
// tensors that they do not take. It may then run on any buffers that hold those tensors, from any
// number of threads.
class Plan {
 public:
  struct HostUse {
    unsigned buffer = 0;
    core::Access access = core::Access::Read;
  };
  // Says what a kernel meant by the word that it left in its report.
  using Explanation = std::function<std::string(int64_t)>;

  // Without a device, operations only check their tensors.
  Plan() = default;
  explicit Plan(Device& device) : Plan(device, Target::of(device.info())) {}
  Plan(Device& device, const Target& target) : device_(&device), target_(target) {}

  const Target& target() const { return target_; }

  void launch(const KernelSource& source, int64_t groups);
  void call_host(std::vector<HostUse> uses, core::Batch::HostFunction function);
  // `tensor`, placed in memory that lasts for one run.
  Tensor scratch(Tensor tensor);
  // A word that starts as zero. If a kernel changes it, the run's event fails.
  Tensor report(Explanation explain);

  std::shared_ptr<core::Event> run(core::Queue& queue, Workspace& workspace,
                                   std::span<const std::shared_ptr<core::Buffer>> buffers,
                                   std::span<const Scalar> scalars, const core::Order& order) const;

 private:
  struct Launch {
    core::Kernel kernel;
    std::vector<KernelSource::Argument> arguments;
    Grid grid;
  };
  struct Call {
    std::vector<HostUse> uses;
    core::Batch::HostFunction function;
  };

  static constexpr unsigned scratch_buffer = ~0U;
  static constexpr unsigned report_buffer = ~1U;

  Device* device_ = nullptr;
  Target target_;
  std::vector<std::variant<Launch, Call>> steps_;
  uint64_t scratch_bytes_ = 0;
  Explanation explain_;
};

}  // namespace plait::ops
