#pragma once

#include <variant>

#include "backend/common/host_transfer.hpp"
#include "backend/cpu/host_memory.hpp"
#include "backend/cpu/pace.hpp"
#include "compiler/cpu/native_kernel.hpp"

namespace plait::backend::cpu {

class CpuTimestamp final : public Timestamp {
 public:
  uint64_t nanoseconds() const override { return nanoseconds_; }
  void write();

 private:
  std::atomic<uint64_t> nanoseconds_ = 0;
};

// A command that owns its bytes and is cut into pieces, which may run on any threads.
class Task {
 public:
  // Costs count instructions. Work up to this cost is over sooner than a thread can be woken.
  static constexpr uint64_t tiny_cost = 16384;
  static constexpr uint64_t unbounded = UINT64_MAX;

  // Reuses the storage of the command before.
  void assign(const Command& command, unsigned threads);

  uint64_t pieces() const { return pieces_; }
  uint64_t cost() const { return cost_; }
  // Null unless it launches a kernel that one thread could begin.
  Pace* pace() const { return pace_; }
  uint64_t items() const { return items_; }
  // What must complete first, if anything.
  const Wait* dependency() const { return std::get_if<Wait>(&work_); }

  // Runs pieces [first, end), on a thread in KernelFloatMode.
  void run(uint64_t first, uint64_t end, Arena& arena) const;

 private:
  struct Launch {
    const compiler::cpu::NativeKernel* kernel;
    compiler::cpu::Tiling tiling;
  };
  struct Filling {
    std::byte* start;
    uint64_t size;
    FillPattern pattern;
  };

  void assign_dispatch(const Dispatch& dispatch, unsigned threads);
  void cut_transfer(uint64_t bytes, uint64_t rows, uint64_t bytes_touched);

  std::variant<std::monostate, Launch, Copy, Filling, Wait, WriteTimestamp, HostCall> work_;
  Bytes arguments_;
  uint64_t pieces_ = 1;
  uint64_t cost_ = 0;
  Pace* pace_ = nullptr;
  uint64_t items_ = 0;
  Stores stores_ = Stores::Cached;
};

class CpuRecording final : public Recording {
 public:
  CpuRecording(std::span<const Command> commands, unsigned threads);

  // Never empty.
  std::span<const Task> tasks() const { return tasks_; }

 private:
  std::vector<Task> tasks_;
};

}  // namespace plait::backend::cpu
