#include "api/opencl/address_map.hpp"

namespace plait::opencl {

void AddressMap::add(Allocation allocation) {
  const std::scoped_lock lock(mutex_);
  by_address_.emplace(allocation.address, std::move(allocation));
  was_used_ = true;
}

void AddressMap::remove(uint64_t address, const core::Buffer& buffer) {
  const std::scoped_lock lock(mutex_);
  const auto [first, end] = by_address_.equal_range(address);
  const auto found =
      std::find_if(first, end, [&](const auto& it) { return it.second.buffer.get() == &buffer; });
  if (found != end) by_address_.erase(found);
}

Allocation AddressMap::find(uint64_t address) const {
  if (!was_used_) return {};
  const std::shared_lock lock(mutex_);
  const auto after = by_address_.upper_bound(address);
  if (after == by_address_.begin()) return {};
  const Allocation& nearest = std::prev(after)->second;
  return address - nearest.address < nearest.buffer->size() ? nearest : Allocation();
}

void AddressMap::collect_owned_by(const Device& device,
                                  std::vector<std::shared_ptr<core::Buffer>>& buffers) const {
  const std::shared_lock lock(mutex_);
  for (const auto& [address, allocation] : by_address_) {
    if (allocation.owner == &device) buffers.push_back(allocation.buffer);
  }
}

}  // namespace plait::opencl
