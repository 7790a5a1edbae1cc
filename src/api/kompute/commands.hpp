#pragma once

#include "api/kompute/pipeline.hpp"
#include "backend/vulkan/interop.hpp"
#include "core/graph.hpp"

namespace plait::kompute {

// The commands of a sequence, as a graph. On Vulkan a custom operation becomes one step of it: a
// command buffer that holds both the program's commands and those that it asked Plait for.
class Commands final : public abi::Commands {
 public:
  Commands(std::shared_ptr<Hardware> hardware, std::shared_ptr<core::Queue> queue,
           uint32_t timed_operations);
  ~Commands() override;

  // Those into which this thread is recording an operation, or null.
  static Commands* current();
  VkCommandBuffer handle() const { return raw_ ? raw_->handle() : VK_NULL_HANDLE; }
  // Makes the recording of the current operation fail. For callers that cannot throw.
  void refuse(const Error& error) { refusal_ = refusal_.value_or(error); }

  void record(const std::function<void(VkCommandBuffer)>& operation, bool is_custom) override;
  void clear() override;

  void upload(abi::Storage& storage) override;
  void download(abi::Storage& storage) override;
  void copy(abi::Storage& from, abi::Storage& to) override;
  void copy_on_host(abi::Storage& from, abi::Storage& to) override;
  void bind(abi::Pipeline& pipeline, const abi::RawValues& push) override;
  void dispatch(abi::Pipeline& pipeline, const abi::RawValues& push,
                const kp::Workgroup& groups) override;

  void run() override;
  void start() override;
  bool wait(uint64_t nanoseconds) override;
  std::vector<uint64_t> timestamps() override;

 private:
  struct Dependency {
    std::shared_ptr<const Resource> resource;
    const char* noun = nullptr;
  };

  void record_operation(const std::function<void(VkCommandBuffer)>& operation, bool is_custom);
  void depend_on(Dependency dependency);
  Storage& use(abi::Storage& storage);
  Pipeline& use(abi::Pipeline& pipeline);
  void add_copy(const std::shared_ptr<core::Buffer>& from, const std::shared_ptr<core::Buffer>& to);
  void add_timestamp();
  void move_last_to_raw();
  std::shared_ptr<core::Event> submit(const core::Order& order);

  const std::shared_ptr<Hardware> hardware_;
  const uint32_t driver_queue_;
  core::Graph graph_;
  std::vector<Dependency> dependencies_;
  std::shared_ptr<core::Event> started_;  // Until it has been awaited.
  bool has_run_ = false;

  const uint32_t timed_operations_;
  std::vector<std::shared_ptr<Timestamp>> timestamps_;
  size_t timestamps_used_ = 0;

  // Of the operation being recorded.
  std::unique_ptr<backend::vulkan::RawCommands> raw_;
  std::optional<Error> refusal_;
};

}  // namespace plait::kompute
