// A device whose behaviour a test can stage and watch. The real CPU back end does its work.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "device/device.hpp"

namespace plait::test {

// A stream with one tick, which completes when the test says so.
class Gate : public Stream {
 public:
  void open(std::optional<Error> failure = std::nullopt);

  Tick submit(const Command& /*command*/) override {
    throw std::logic_error("A gate runs nothing.");
  }
  Tick replay(const Recording& /*recording*/) override { return submit({}); }
  bool wait(Tick tick, std::chrono::nanoseconds timeout) override;
  void notify(Tick tick, std::function<void(const Error*)> done) override;

 private:
  std::mutex mutex_;
  std::condition_variable opened_;
  bool is_open_ = false;
  std::optional<Error> failure_;
  std::vector<std::function<void(const Error*)>> listeners_;
};

class StagedDevice : public Device {
 public:
  // Without `shares_host_memory` it is like a GPU: the host cannot see its memory.
  explicit StagedDevice(bool shares_host_memory);

  // The next command that any stream is given waits for the gate.
  Gate& stall_next_command();

  // Of the code that was loaded, and that each dispatch ran.
  std::vector<LaunchFacts> loads();
  std::vector<LaunchFacts> dispatches();

  const DeviceInfo& info() const override { return info_; }
  std::unique_ptr<Memory> allocate(uint64_t size, MemoryKind kind) override;
  std::unique_ptr<Memory> adopt(std::span<std::byte> host) override;
  std::unique_ptr<Memory> borrow(std::span<std::byte> host) override;
  std::unique_ptr<Code> load(const Module& module, size_t kernel,
                             const LaunchFacts& facts) override;
  std::optional<Size3> common_local_size(const Size3& global_size) const override {
    return checks_without_code ? cpu_.common_local_size(global_size) : std::nullopt;
  }
  std::unique_ptr<Stream> make_stream() override;
  std::unique_ptr<Timestamp> make_timestamp() override;
  std::unique_ptr<Recording> prepare(std::span<const Command> commands) override;

  // To be set.
  std::atomic<uint64_t> capacity = UINT64_MAX;
  std::atomic<uint64_t> dispatch_nanoseconds = 0;  // What timestamps make of each dispatch.
  std::atomic<bool> refuses_commands = false;
  bool checks_without_code = false;
  std::function<void(const LaunchFacts&)> before_load;
  std::function<uint64_t(const LaunchFacts&)> time_of;  // In place of `dispatch_nanoseconds`.
  std::vector<Interleaving> rivals;                     // Of each variant.

  // To be read.
  std::atomic<uint64_t> bytes_allocated = 0;  // Now, of MemoryKind::Device.
  std::atomic<uint64_t> bytes_pinned = 0;     // Ever, of MemoryKind::Host.
  std::atomic<uint64_t> bytes_uploaded = 0;
  std::atomic<uint64_t> bytes_downloaded = 0;
  std::atomic<uint64_t> commands = 0;
  std::atomic<uint64_t> notifications = 0;
  std::atomic<uint64_t> preparations = 0;
  std::atomic<uint64_t> streams = 0;  // Now.

 private:
  class StagedStream;

  Device& cpu_;
  DeviceInfo info_;
  std::mutex mutex_;
  std::vector<LaunchFacts> loads_;
  std::vector<LaunchFacts> dispatches_;
  std::vector<std::unique_ptr<Gate>> gates_;
  std::atomic<Gate*> next_gate_ = nullptr;
};

}  // namespace plait::test
