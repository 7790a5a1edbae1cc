#pragma once

#include "core/batch.hpp"
#include "core/graph.hpp"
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

  using Buffers = std::span<const std::shared_ptr<core::Buffer>>;
  enum class Compiling { AtOnce, OnRequest };

  // Without a device, operations only check their tensors.
  explicit Plan(const Target& target = {}) : target_(target) {}
  explicit Plan(Device& device, Compiling compiling = Compiling::AtOnce)
      : device_(&device), target_(Target::of(device.info())), compiling_(compiling) {}
  Plan(Device& device, const Target& target) : device_(&device), target_(target) {}

  const Target& target() const { return target_; }

  void launch(const KernelSource& source, int64_t groups);
  void call_host(std::vector<HostUse> uses, core::Batch::HostFunction function);
  // `tensor`, placed in memory that lasts for one run.
  Tensor scratch(Tensor tensor);
  // Later steps may take the memory of the scratch tensors so far.
  void recycle_scratch() { scratch_in_use_ = 0; }
  // A word that starts as zero. If a kernel changes it, the run's event fails.
  Tensor report(Explanation explain);

  size_t size() const { return steps_.size(); }
  // Drops the steps after the first `size`.
  void truncate(size_t size) { steps_.erase(steps_.begin() + size, steps_.end()); }

  // Compiles, on all cores, what the steps still lack for running on such buffers.
  void compile(Buffers buffers = {});

  std::shared_ptr<core::Event> run(core::Queue& queue, Workspace& workspace, Buffers buffers,
                                   std::span<const Scalar> scalars, const core::Order& order) const;
  // For a plan without scalars, a report or calls to the host.
  void record(core::Graph& graph, Workspace& workspace, Buffers buffers) const;

 private:
  // Launches with the same source share this.
  struct Code {
    compiler::OperationSource source;
    std::shared_ptr<core::Variants> compiled;
  };
  struct Launch {
    std::shared_ptr<Code> code;
    std::vector<KernelSource::Argument> arguments;
    Grid grid;
  };
  struct Call {
    std::vector<HostUse> uses;
    core::Batch::HostFunction function;
  };

  static constexpr unsigned scratch_buffer = ~0U;
  static constexpr unsigned report_buffer = ~1U;

  static core::Kernel bind(const Launch& launch, std::span<const Scalar> scalars,
                           const auto& buffer_at);

  Device* device_ = nullptr;
  Target target_;
  Compiling compiling_ = Compiling::AtOnce;
  std::map<Digest, std::shared_ptr<Code>> code_;
  std::vector<std::variant<Launch, Call>> steps_;
  uint64_t scratch_bytes_ = 0;
  uint64_t scratch_in_use_ = 0;
  Explanation explain_;
};

}  // namespace plait::ops
