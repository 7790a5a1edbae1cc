#include "core/storage.hpp"

#include <bit>
#include <limits>

namespace plait::core {
namespace {

constexpr uint64_t largest_pinned_anyway = 16 << 20;

}  // namespace

Storage::Storage(uint64_t size, std::byte* host, const StorageOptions& options)
    : size_(size), options_(options), host_(host) {
  if (host != nullptr || options.sharing >= Sharing::Coarse) residency_.emplace(size, host_site);
}

const Storage::Replica& Storage::replica_on(Device& device) {
  const Replica* first = first_replica_.load(std::memory_order_acquire);
  if (first != nullptr && first->device == &device) return *first;
  if (options_.sharing == Sharing::Fine) return addressed_replica_on(device);
  const std::scoped_lock lock(mutex_);
  return replica_on_locked(device);
}

const Storage::Replica& Storage::addressed_replica_on(Device& device) {
  if (options_.sharing < Sharing::Coarse) return replica_on(device);
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(borrowed_, &device, &Replica::device);
  if (found != borrowed_.end()) return *found;
  return borrowed_.emplace_back(Replica{&device, device.borrow({host_, size_}), host_site});
}

const Storage::Replica& Storage::replica_on_locked(Device& device) {
  const Replica* found = find_replica(device);
  return found != nullptr ? *found : add_replica(device);
}

std::byte* Storage::host_address(Device& allocator, uint64_t bytes_needed) {
  if (allocator.info().shares_host_memory && options_.sharing < Sharing::Coarse)
    replica_on(allocator);
  const std::scoped_lock lock(mutex_);
  const bool is_sparse = size_ > largest_pinned_anyway && bytes_needed < size_ / 4;
  if (host_ == nullptr && is_sparse && options_.kind == MemoryKind::Device) {
    sparse_ = backend::cpu::Pages(size_);
    host_ = sparse_.data();
  }
  ensure_host_copy(allocator);
  return host_;
}

bool Storage::has_replica_on(const Device& device) {
  const std::scoped_lock lock(mutex_);
  return find_replica(device) != nullptr;
}

const Storage::Replica* Storage::find_replica(const Device& device) const {
  const auto found = std::ranges::find(replicas_, &device, &Replica::device);
  return found != replicas_.end() ? &*found : nullptr;
}

const Storage::Replica& Storage::add_replica(Device& device) {
  if (replicas_.size() + 1 == std::numeric_limits<Sites>::digits) {
    fail(ErrorKind::Unsupported, "A buffer can be used on at most {} devices.", replicas_.size());
  }
  std::unique_ptr<Memory> memory;
  if (options_.image && options_.kind == MemoryKind::Device) {
    memory = device.allocate_image(*options_.image);
  } else if (host_ != nullptr) {
    memory = device.adopt({host_, size_});
  }
  if (!memory) memory = device.allocate(size_, options_.kind);
  std::byte* address = memory->host_address();
  const bool is_host_copy = address != nullptr && (host_ == nullptr || host_ == address);
  const Sites site = is_host_copy ? host_site : host_site << (replicas_.size() + 1);
  replicas_.push_back({&device, std::move(memory), site});
  if (is_host_copy) host_ = address;
  first_replica_.store(&replicas_.front(), std::memory_order_release);
  return replicas_.back();
}

void Storage::ensure_host_copy(Device& allocator) {
  if (host_ != nullptr) return;
  // A pointer to the end must not be taken for the start of another, whose copies lie elsewhere.
  const uint64_t gap = options_.sharing == Sharing::Coarse ? 1 : 0;
  staging_ = {&allocator, allocator.allocate(size_ + gap, MemoryKind::Host)};
  host_ = staging_.memory->host_address();
}

void Storage::acquire(Channel& channel, Sites site, const Range& range, Access access) {
  const std::scoped_lock lock(mutex_);
  if (!moves_.empty()) await_moves(channel);
  if (!residency_)
    define_contents(channel, site, access == Access::Overwrite && range.size == size_);
  const Sites everywhere = residency_->uniform_sites();
  if (everywhere == site || (access == Access::Read && (everywhere & site) != 0)) return;
  residency_->update(range, [&](const Range& piece, Sites& current) {
    if (access != Access::Overwrite) fetch(channel, site, piece, current);
    if (access != Access::Read) current = site;
  });
}

void Storage::assume_written(const Replica& replica) {
  const std::scoped_lock lock(mutex_);
  residency_.emplace(size_, replica.site);
}

void Storage::define_contents(Channel& channel, Sites site, bool is_overwritten) {
  if (options_.starts_zeroed && !is_overwritten) {
    const Replica& replica = replica_on_locked(channel.device());
    constexpr std::byte zero{};
    channel.submit(Fill{replica.memory.get(), 0, size_, {&zero, 1}});
    moves_.assign(1, {channel.stream(), channel.last_tick()});
    site = replica.site;
  }
  residency_.emplace(size_, site);
}

void Storage::await_moves(Channel& channel) {
  std::erase_if(moves_, [&](const Move& move) {
    const std::shared_ptr<Stream> stream = move.stream.lock();
    if (stream == channel.stream()) return false;
    if (!stream || stream->wait(move.tick, {})) return true;
    channel.wait_for(stream, move.tick);
    return false;
  });
}

void Storage::fetch(Channel& channel, Sites site, const Range& range, Sites& current) {
  if ((current & site) != 0) return;
  if ((current & host_site) == 0) {
    ensure_host_copy(channel.device());
    transfer(channel, std::bit_floor(current), host_site, range);
    current |= host_site;
  }
  if (site != host_site) transfer(channel, host_site, site, range);
  current |= site;
}

void Storage::transfer(Channel& channel, Sites from, Sites to, const Range& range) {
  const bool uploads = from == host_site;
  const Replica& replica = *std::ranges::find(replicas_, uploads ? to : from, &Replica::site);
  const Place on_device{.memory = replica.memory.get(), .offset = range.offset};
  // A device copies fastest when it knows the host memory as its own.
  const Place on_host = staging_.device == replica.device
                            ? Place{.memory = staging_.memory.get(), .offset = range.offset}
                            : Place{.host = host_ + range.offset};
  channel.submit_on(*replica.device, {.from = uploads ? on_host : on_device,
                                      .to = uploads ? on_device : on_host,
                                      .extent = {range.size, 1, 1}});
  // The channel has waited for all earlier moves, so this one stands for them too.
  moves_.assign(1, {channel.stream(), channel.last_tick()});
}

}  // namespace plait::core
