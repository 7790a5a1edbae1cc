#include "api/ggml/buffer_types.hpp"

#include <cstring>

#include "api/ggml/boundary.hpp"
#include "api/ggml/buffer.hpp"
#include "api/ggml/device.hpp"

namespace plait::ggml {
namespace {

constexpr size_t tensor_alignment = 128;

Buffer& of(abi::Buffer* handle) {
  return *static_cast<Buffer*>(host().context_of(handle));
}

constexpr abi::BufferTable device_table{
    .free_buffer = [](abi::Buffer* it) { delete &of(it); },
    .get_base = [](abi::Buffer* it) -> void* { return of(it).base(); },
    .memset_tensor =
        [](abi::Buffer* it, abi::Tensor* tensor, uint8_t value, size_t offset, size_t size) {
          or_abort([&] { of(it).fill(tensor->data + offset, size, value); });
        },
    .set_tensor =
        [](abi::Buffer* it, abi::Tensor* tensor, const void* data, size_t offset, size_t size) {
          or_abort(
              [&] { of(it).write(*tensor, offset, {static_cast<const std::byte*>(data), size}); });
        },
    .get_tensor =
        [](abi::Buffer* it, const abi::Tensor* tensor, void* data, size_t offset, size_t size) {
          or_abort([&] { of(it).read(*tensor, offset, {static_cast<std::byte*>(data), size}); });
        },
    .cpy_tensor =
        [](abi::Buffer* it, const abi::Tensor* from, abi::Tensor* to) {
          return or_else(false, [&] {
            return copy_tensor(of(it).device().queue(), *from, *to, {.blocking = true});
          });
        },
    .clear =
        [](abi::Buffer* it, uint8_t value) {
          or_abort(
              [&] { of(it).fill(of(it).base(), host().ggml_backend_buffer_get_size(it), value); });
        },
};

}  // namespace

class BufferType::Pinned {
 public:
  Pinned(BufferType& type, size_t size)
      : type_(type), memory_(type.device_.hardware().allocate(size, MemoryKind::Host)) {
    const std::scoped_lock lock(type_.mutex_);
    type_.pinned_[start()] = start() + size;
  }
  Pinned(const Pinned&) = delete;
  ~Pinned() {
    or_abort([&] { type_.device_.finish_all_work(); });  // Copies may still use it.
    const std::scoped_lock lock(type_.mutex_);
    type_.pinned_.erase(start());
  }

  static abi::BufferTable table() {
    return {
        .free_buffer = [](abi::Buffer* it) { delete &of(it); },
        .get_base = [](abi::Buffer* it) -> void* { return of(it).start(); },
        .memset_tensor = [](abi::Buffer*, abi::Tensor* tensor, uint8_t value, size_t offset,
                            size_t size) { std::memset(tensor->data + offset, value, size); },
        .set_tensor = [](abi::Buffer*, abi::Tensor* tensor, const void* data, size_t offset,
                         size_t size) { std::memcpy(tensor->data + offset, data, size); },
        .get_tensor = [](abi::Buffer*, const abi::Tensor* tensor, void* data, size_t offset,
                         size_t size) { std::memcpy(data, tensor->data + offset, size); },
        .clear =
            [](abi::Buffer* it, uint8_t value) {
              std::memset(of(it).start(), value, host().ggml_backend_buffer_get_size(it));
            },
    };
  }

 private:
  static Pinned& of(abi::Buffer* it) { return *static_cast<Pinned*>(host().context_of(it)); }
  std::byte* start() const { return memory_->host_address(); }

  BufferType& type_;
  const std::unique_ptr<Memory> memory_;
};

BufferType::BufferType(Device& device, MemoryKind kind)
    : device_(device),
      kind_(kind),
      name_(device.name() + (kind == MemoryKind::Host ? "_Host" : "")) {
  using Handle = abi::BufferType*;
  auto word = handle_.words.begin();
  const auto add = [&](auto function) { *word++ = reinterpret_cast<const void*>(+function); };
  const int since_version_3 = host().api_version >= 3 ? 1 : 0;
  add([](Handle it) { return of(it).name_.c_str(); });
  add([](Handle it, size_t size) {
    return or_else<abi::Buffer*>(nullptr, [&] { return of(it).allocate(size); });
  });
  word += since_version_3;  // alloc_buffer_n
  add([](Handle) { return tensor_alignment; });
  ++word;  // get_max_size
  add([](Handle it, const abi::Tensor* tensor) {
    return of(it).kind_ == MemoryKind::Host ? host().ggml_nbytes(tensor) : room_for(*tensor);
  });
  word += since_version_3;  // get_alloc_size_n
  add([](Handle it) { return of(it).kind_ == MemoryKind::Host; });
  *word++ = device.handle();
  *word = this;
}

BufferType& BufferType::of(abi::BufferType* handle) {
  const void* context = handle->words[host().api_version >= 3 ? 9 : 7];
  return *static_cast<BufferType*>(const_cast<void*>(context));
}

abi::Buffer* BufferType::allocate(size_t size) {
  if (kind_ == MemoryKind::Device)
    return host().ggml_backend_buffer_init(&handle_, device_table, new Buffer(device_, size), size);
  return host().ggml_backend_buffer_init(&handle_, Pinned::table(), new Pinned(*this, size), size);
}

bool BufferType::has_pinned(const void* address) {
  const std::scoped_lock lock(mutex_);
  const auto after = pinned_.upper_bound(address);
  return after != pinned_.begin() && std::less()(address, std::prev(after)->second);
}

Buffer* buffer_of(const abi::Tensor& tensor) {
  abi::Buffer* handle = root_of(tensor).buffer;
  const bool is_ours =
      handle != nullptr && handle->words[0] == reinterpret_cast<void*>(device_table.free_buffer);
  return is_ours ? &of(handle) : nullptr;
}

}  // namespace plait::ggml
