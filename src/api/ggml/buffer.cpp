#include "api/ggml/buffer.hpp"

#include "api/ggml/device.hpp"
#include "ops/panels.hpp"

namespace plait::ggml {
namespace {

// Addresses that no process has, and that no other buffer gets.
std::byte* invent_addresses(uint64_t size) {
  static std::atomic<uintptr_t> next = uintptr_t{1} << 60;
  return reinterpret_cast<std::byte*>(next.fetch_add(round_up(size, 4096)));
}

// Its layout, if panels suit it and take little more room.
std::optional<ops::Tensor> layout_for_panels(const abi::Tensor& tensor) try {
  const std::optional<ops::Type> type = type_of(tensor);
  if (!type || !is_quantized(*type) || tensor.view_src != nullptr || is_empty(tensor)) return {};
  ops::Tensor layout = layout_of(tensor);
  if (!can_lie_in_panels(layout) || 10 * bytes_in_panels(layout) > 11 * layout.bytes()) return {};
  return layout;
} catch (const ops::Misfit&) {
  return {};
}

// Many programs never say that a buffer holds weights.
bool may_be_weights(const abi::Tensor& tensor) {
  return operation_of(tensor) == "NONE" &&
         host().ggml_backend_buffer_get_usage(tensor.buffer) != abi::Usage::Compute;
}

std::unique_ptr<std::byte[]> uninitialized(size_t bytes) {
  return std::make_unique_for_overwrite<std::byte[]>(bytes);
}

}  // namespace

Buffer::Buffer(Device& device, uint64_t size)
    : device_(device), memory_(std::make_shared<core::Buffer>(std::max<uint64_t>(size, 1))) {
  // The system might grant more than it has, and end the process when that is used.
  if (const DeviceInfo& info = device.hardware().info(); size > info.memory_bytes) {
    fail(ErrorKind::OutOfDeviceMemory, "A buffer of {} bytes exceeds the {} of {}.", size,
         info.memory_bytes, device.name());
  }
  device.queue().migrate({&memory_, 1}, core::Destination::Device, core::Access::Overwrite);
  base_ = invent_addresses(memory_->size());
}

Buffer::~Buffer() {
  device_.forget_plans_on(*memory_);
}

core::Region Buffer::region(const std::byte* start) const {
  return {.buffer = memory_, .offset = static_cast<uint64_t>(start - base_)};
}

void Buffer::upload(const std::byte* start, ByteView bytes) {
  device_.queue().copy({.host = const_cast<std::byte*>(bytes.data())}, region(start),
                       {bytes.size(), 1, 1}, {.blocking = true});
}

void Buffer::download(const std::byte* start, std::span<std::byte> bytes) {
  device_.queue().copy(region(start), {.host = bytes.data()}, {bytes.size(), 1, 1},
                       {.blocking = true});
}

void Buffer::write(const abi::Tensor& tensor, size_t offset, ByteView bytes) {
  const Lock lock(mutex_);
  const std::optional<ops::Tensor> layout =
      is_weight(tensor) ? layout_for_panels(tensor) : std::nullopt;
  const Weights* known = find(tensor);
  const bool is_whole = layout && std::ssize(bytes) == layout->bytes();
  if (!is_whole || known == nullptr) release_panels(tensor.data + offset, bytes.size());
  if (is_whole && (known == nullptr || known->is_in_panels)) {
    store_in_panels(tensor, *layout, bytes.data());
  } else {
    upload(tensor.data + offset, bytes);
  }
}

void Buffer::read(const abi::Tensor& tensor, size_t offset, std::span<std::byte> bytes) {
  const Lock lock(mutex_);
  const Weights* known = find(tensor);
  if (known != nullptr && known->is_in_panels && std::ssize(bytes) == known->layout.bytes())
    return load_from_panels(tensor.data, known->layout, bytes.data());
  release_panels(tensor.data + offset, bytes.size());
  download(tensor.data + offset, bytes);
}

void Buffer::fill(const std::byte* start, size_t size, uint8_t value) {
  // Equal bytes lie the same in rows and in panels.
  const core::Region to = size == memory_->size() ? region(start) : region_in_rows(start, size);
  device_.queue().fill(memory_, {to.offset, size}, object_bytes(value), {.blocking = true});
}

core::Region Buffer::region_in_rows(const std::byte* start, size_t size) {
  const Lock lock(mutex_);
  release_panels(start, size);
  return region(start);
}

void Buffer::keep_in_rows(const abi::Tensor& tensor) {
  const abi::Tensor& root = root_of(tensor);
  const Lock lock(mutex_);
  release_panels(root.data, host().ggml_nbytes(&root));
  if (!may_be_weights(root)) return;
  if (const auto layout = layout_for_panels(root)) weights_[root.data] = {*layout, false};
}

// For weights that came in pieces, or in a buffer that was not known to hold weights.
void Buffer::prefer_panels(const abi::Tensor& tensor) {
  const Lock lock(mutex_);
  if (find(tensor) != nullptr) return;
  release_panels(tensor.data, host().ggml_nbytes(&tensor));
  const std::optional<ops::Tensor> layout = layout_for_panels(tensor);
  if (!layout || !may_be_weights(tensor)) return;
  device_.finish_all_work();
  const auto rows = uninitialized(layout->bytes());
  download(tensor.data, {rows.get(), static_cast<size_t>(layout->bytes())});
  store_in_panels(tensor, *layout, rows.get());
}

bool Buffer::is_in_panels(const abi::Tensor& tensor) {
  const Lock lock(mutex_);
  const Weights* known = find(tensor);
  return known != nullptr && known->is_in_panels;
}

Buffer::Weights* Buffer::find(const abi::Tensor& tensor) {
  const auto found = weights_.find(tensor.data);
  if (found == weights_.end() || layout_for_panels(tensor) != found->second.layout) return nullptr;
  return &found->second;
}

void Buffer::release_panels(const std::byte* start, size_t size) {
  auto entry = weights_.upper_bound(start);
  if (entry != weights_.begin()) --entry;
  for (; entry != weights_.end() && entry->first < start + size; ++entry) {
    auto& [address, weights] = *entry;
    if (!weights.is_in_panels || address + bytes_in_panels(weights.layout) <= start) continue;
    device_.forget_plans_on(*memory_);
    device_.finish_all_work();
    const auto rows = uninitialized(weights.layout.bytes());
    load_from_panels(address, weights.layout, rows.get());
    upload(address, {rows.get(), static_cast<size_t>(weights.layout.bytes())});
    weights.is_in_panels = false;
  }
}

void Buffer::store_in_panels(const abi::Tensor& tensor, const ops::Tensor& layout,
                             const std::byte* rows) {
  const size_t bytes = bytes_in_panels(layout);
  if (find(tensor) == nullptr) {
    device_.forget_plans_on(*memory_);
    weights_.erase(weights_.lower_bound(tensor.data), weights_.lower_bound(tensor.data + bytes));
  }
  if (device_.hardware().info().shares_host_memory) {
    arrange_in_panels(layout, rows, device_.queue().map_address(*memory_) + (tensor.data - base_));
  } else {
    upload_in_panels(tensor.data, layout, rows);
  }
  weights_[tensor.data] = {layout, true};
}

// Through one pinned block, which the device's pool keeps, since fresh pages cost more than the
// work.
void Buffer::upload_in_panels(const std::byte* start, const ops::Tensor& layout,
                              const std::byte* rows) {
  constexpr int64_t part_bytes = 8 << 20;
  const std::vector<ops::Tensor> parts = cut_between_panels(layout, part_bytes);
  const std::unique_ptr<Memory> block = device_.hardware().allocate(
      std::max(part_bytes, bytes_in_panels(parts.front())), MemoryKind::Host);
  for (const ops::Tensor& part : parts) {
    arrange_in_panels(part, rows, block->host_address());
    upload(start, {block->host_address(), static_cast<size_t>(bytes_in_panels(part))});
    rows += part.bytes();
    start += part.bytes();
  }
}

void Buffer::load_from_panels(const std::byte* start, const ops::Tensor& layout, std::byte* rows) {
  const size_t bytes = bytes_in_panels(layout);
  const auto panels = uninitialized(bytes);
  download(start, {panels.get(), bytes});
  arrange_in_rows(layout, panels.get(), rows);
}

size_t room_for(const abi::Tensor& tensor) {
  const std::optional<ops::Tensor> layout = layout_for_panels(tensor);
  return layout ? bytes_in_panels(*layout) : host().ggml_nbytes(&tensor);
}

bool copy_tensor(core::Queue& queue, const abi::Tensor& from, const abi::Tensor& to,
                 const core::Order& order) {
  const auto is_here = [&](const Buffer* it) {
    return it != nullptr && &it->device().hardware() == &queue.device();
  };
  Buffer* source = buffer_of(from);
  Buffer* destination = buffer_of(to);
  if (!is_here(source) || !is_here(destination) || source->is_in_panels(from)) return false;
  const size_t size = host().ggml_nbytes(&from);
  queue.copy(source->region_in_rows(from.data, size), destination->region_in_rows(to.data, size),
             {size, 1, 1}, order);
  return true;
}

}  // namespace plait::ggml
