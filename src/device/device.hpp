// What a back end implements. Everything here may be called from any thread, and reports failure by
// throwing Error. A device outlives all that it makes.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "base/error.hpp"
#include "device/commands.hpp"
#include "device/device_info.hpp"
#include "device/launch_facts.hpp"

namespace plait {

// A base for polymorphic objects that are held by pointer and never copied.
class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

enum class MemoryKind {
  Device,  // The fastest for kernels.
  Host,    // The host can address it, and the device can use it and copy it at full speed.
};

class Memory : public Interface {
 public:
  virtual uint64_t size() const = 0;
  // Null unless the host can read and write the memory in place.
  virtual std::byte* host_address() const = 0;
  // What a kernel's pointer to the first byte holds.
  virtual uint64_t address() const { return reinterpret_cast<uintptr_t>(host_address()); }
};

struct CodeInfo {
  uint64_t max_group_items = 1;
  uint64_t preferred_group_multiple = 1;
  uint64_t private_bytes = 0;  // For each work-item.
  // Ways to compile the same that may be faster on large launches, the likeliest first.
  std::vector<Interleaving> rivals;
};

// One variant of one kernel, ready to run.
class Code : public Interface {
 public:
  virtual const CodeInfo& info() const = 0;
  // A good local size that divides `global_size`, for launches that leave the choice to us.
  virtual Size3 choose_local_size(const Size3& global_size) const = 0;
};

class Timestamp : public Interface {
 public:
  // On the host's steady clock. Valid once the WriteTimestamp has completed; may be written again.
  virtual uint64_t nanoseconds() const = 0;
};

// A list of commands, prepared once to be replayed often.
class Recording : public Interface {};

// Such as a CUDA graph or a Vulkan command buffer. Only the back end that made it can run it.
class NativeCommands : public Interface {};

// Runs commands in order and counts them. Submitted work progresses with nobody waiting.
//
// A failure while running travels on the counter: that tick and all later ones of the stream fail
// with the same error. Destroying a stream waits for its work and its notifications.
class Stream : public Interface {
 public:
  static constexpr std::chrono::nanoseconds forever = std::chrono::nanoseconds::max();

  // Returns the tick at which the work is complete. Blocks only for work that is known to be tiny.
  // If it throws, nothing was submitted and the stream is still usable.
  virtual Tick submit(const Command& command) = 0;
  virtual Tick replay(const Recording& recording) = 0;

  // A stream may hold commands back for some microseconds, so as to start them together. This ends
  // that, as does waiting for them or asking to be notified.
  virtual void flush() {}

  // Whether `tick` completed in time; a timeout of zero polls. Throws the error of a failed tick.
  // While it waits forever, the calling thread may be put to work.
  virtual bool wait(Tick tick, std::chrono::nanoseconds timeout) = 0;
  // A poll by one who does not need the tick, and so hurries nothing.
  virtual bool peek(Tick tick) { return wait(tick, {}); }

  // Calls `done` once `tick` has completed (with null) or failed: on a thread of the back end, or
  // before returning. `done` must be brief, and may not throw or call into a back end.
  virtual void notify(Tick tick, std::function<void(const Error*)> done) = 0;
};

// A run of a device's compute units.
struct Units {
  uint32_t first = 0;
  uint32_t count = 0;

  auto operator<=>(const Units&) const = default;
};

class Device : public Interface {
 public:
  virtual const DeviceInfo& info() const = 0;

  // The contents are undefined, and the start is aligned to `memory_alignment`.
  virtual std::unique_ptr<Memory> allocate(uint64_t size, MemoryKind kind) = 0;
  // Memory that a shader can bind as an image. Commands copy it only whole.
  virtual std::unique_ptr<Memory> allocate_image(const ImageShape& shape) {
    return allocate(shape.bytes(), MemoryKind::Device);
  }
  // The caller's memory, used in place. Null if this device cannot do that at full speed.
  virtual std::unique_ptr<Memory> adopt(std::span<std::byte> host) = 0;
  // The same at any speed, for memory that a GPU allocated as MemoryKind::Host.
  virtual std::unique_ptr<Memory> borrow(std::span<std::byte> host) { return adopt(host); }

  // Compiles `module.kernels[kernel]`, or finds it in the disk cache.
  virtual std::unique_ptr<Code> load(const Module& module, size_t kernel,
                                     const LaunchFacts& facts) = 0;

  // What all code of this device answers to `choose_local_size`. If there is such a size, all code
  // also allows the device's largest group, so a launch can be checked before any is compiled.
  virtual std::optional<Size3> common_local_size(const Size3& /*global_size*/) const {
    return std::nullopt;
  }
  // Slow work that the first command would have to do, for another thread to do early. At most one
  // call gives any.
  virtual std::function<void()> take_preparation() { return nullptr; }

  virtual std::unique_ptr<Stream> make_stream() = 0;
  // On one of the driver's queues, where the device has a choice of them.
  virtual std::unique_ptr<Stream> make_stream_on(uint32_t /*queue*/) { return make_stream(); }
  // Keeps to some of the compute units, if the device can be divided.
  virtual std::unique_ptr<Stream> make_stream_within(const Units& /*units*/) {
    return make_stream();
  }
  virtual std::unique_ptr<Timestamp> make_timestamp() = 0;
  // For any stream of this device. The list holds no Wait.
  virtual std::unique_ptr<Recording> prepare(std::span<const Command> commands) = 0;
};

}  // namespace plait
