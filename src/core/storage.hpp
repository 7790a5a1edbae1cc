#pragma once

#include <atomic>
#include <list>
#include <mutex>
#include <optional>

#include "backend/cpu/host_memory.hpp"
#include "core/channel.hpp"
#include "core/residency.hpp"

namespace plait::core {

enum class Access {
  Read,
  ReadWrite,
  Overwrite,  // Every byte is written, so the old contents need not be fetched.
};

// How a program can hold pointers into a storage.
enum class Sharing {
  None,
  PerDevice,  // Into each device's own copy.
  Coarse,     // Into the host's copy. A kernel that cannot tell may be given its device's copy.
  Fine,       // Into the host's copy, which is the only one.
};

struct StorageOptions {
  MemoryKind kind = MemoryKind::Device;
  std::optional<ImageShape> image;  // Shaders bind it as this, and commands copy it only whole.
  bool starts_zeroed = false;       // This costs nothing if the first command overwrites it all.
  // If it has pointers into the host's copy, `host_address` is called before any command.
  Sharing sharing = Sharing::None;
};

// The bytes of a buffer and its sub-buffers: a copy on each device that has used them, one on the
// host if that was needed, and the knowledge of which copies are current.
//
// Data moves between devices by way of the host's copy. A device that can work in host memory has
// no other. Only those moves are ordered here; ordering the commands themselves is the user's task.
class Storage {
 public:
  static constexpr Sites host_site = 1;

  struct Replica {
    Device* device = nullptr;
    std::unique_ptr<Memory> memory;
    Sites site = 0;
  };

  // With `host`, that memory holds the contents and is the host's copy.
  Storage(uint64_t size, std::byte* host, const StorageOptions& options = {});

  const StorageOptions& options() const { return options_; }

  // These three allocate at their first call. What they return lasts as long as the storage.
  const Replica& replica_on(Device& device);
  // The one that the program's pointers point into.
  const Replica& addressed_replica_on(Device& device);
  // A host that needs only a small part of a large storage gets memory that is not pinned.
  std::byte* host_address(Device& allocator, uint64_t bytes_needed = UINT64_MAX);

  bool has_replica_on(const Device& device);

  // Submits what must run before `range` is accessed at `site` by the channel's next command.
  void acquire(Channel& channel, Sites site, const Range& range, Access access);
  // For a program that is given the replica's own handle, and so may write it unseen.
  void assume_written(const Replica& replica);

 private:
  // A copy or fill that was submitted, and that commands on other streams know nothing of.
  struct Move {
    std::weak_ptr<Stream> stream;
    Tick tick = 0;
  };

  const Replica* find_replica(const Device& device) const;
  const Replica& replica_on_locked(Device& device);
  const Replica& add_replica(Device& device);
  void ensure_host_copy(Device& allocator);
  void define_contents(Channel& channel, Sites site, bool is_overwritten);
  void await_moves(Channel& channel);
  void fetch(Channel& channel, Sites site, const Range& range, Sites& current);
  void transfer(Channel& channel, Sites from, Sites to, const Range& range);

  const uint64_t size_;
  const StorageOptions options_;
  std::atomic<const Replica*> first_replica_ = nullptr;  // To be found without the lock.
  std::mutex mutex_;
  std::byte* host_;
  Replica staging_;             // The host's copy, if it is neither the user's nor a device's.
  backend::cpu::Pages sparse_;  // In place of that. Only the pages that are touched take memory.
  std::list<Replica> replicas_;
  std::list<Replica> borrowed_;         // The host's copy, as devices see it in place.
  std::optional<Residency> residency_;  // Empty while the contents are undefined.
  std::vector<Move> moves_;
};

}  // namespace plait::core
