#include "api/ggml/backend.hpp"

#include "api/ggml/boundary.hpp"
#include "api/ggml/buffer.hpp"
#include "api/ggml/device.hpp"
#include "api/ggml/fusion.hpp"
#include "api/ggml/planner.hpp"

namespace plait::ggml {
namespace {

constexpr std::array<uint8_t, 16> guid{0x50, 0x6c, 0x61, 0x69, 0x74, 0x9c, 0x4e, 0x27,
                                       0xb1, 0x58, 0xd3, 0x0a, 0x6f, 0xe2, 0x84, 0x1d};

std::atomic<uint64_t> graph_count = 0;

}  // namespace

Backend::Backend(Device& device)
    : device_(device),
      handle_{guid.data(), table(), device.handle(), this},
      queue_(core::Queue::create(device.hardware())) {
  device.add(*this);
}

Backend::~Backend() {
  or_else(false, [&] {
    queue_->finish();
    return true;
  });
  device_.remove(*this);
}

bool Backend::is_ours(const abi::Backend* handle) {
  return handle != nullptr && handle->guid == guid.data();
}

uint64_t Backend::graphs_computed() {
  return graph_count;
}

abi::Status Backend::compute(abi::Graph* graph) noexcept try {
  const std::span<abi::Tensor*> nodes = host().nodes_of(graph);
  if (!plans_.replay(nodes)) {
    Translation translation = plan_graph(device_, nodes);
    auto commands = std::make_unique<core::Graph>(queue_);
    translation.plan.record(*commands, workspace_, translation.buffers);
    commands->run();
    plans_.add(nodes, std::move(translation), std::move(commands));
  }
  ++graph_count;
  return abi::Status::Success;
} catch (const std::exception& failure) {
  log(LogLevel::Warning, "{} could not compute a graph. {}", device_.name(), failure.what());
  const auto* error = dynamic_cast<const Error*>(&failure);
  const bool lacks_memory = error != nullptr && (error->kind() == ErrorKind::OutOfDeviceMemory ||
                                                 error->kind() == ErrorKind::OutOfHostMemory);
  return lacks_memory ? abi::Status::AllocationFailed : abi::Status::Failed;
}

core::Region Backend::region_of(const abi::Tensor& tensor, size_t offset, size_t size) const {
  Buffer* buffer = buffer_of(tensor);
  if (buffer == nullptr || &buffer->device() != &device_) {
    fail(ErrorKind::InvalidArgument, "The tensor '{}' is not in a buffer of {}.",
         tensor.name.data(), device_.name());
  }
  return buffer->region_in_rows(tensor.data + offset, size);
}

// Programs free ordinary memory without waiting, since ggml's own back ends are done with it.
core::Order Backend::order_of_copy(const void* host_memory) const {
  return {.blocking = !device_.has_pinned(host_memory)};
}

void Backend::wait_for(core::Event& event) {
  queue_->skip({.after = std::array{&event}});
}

abi::BackendTable Backend::table() {
  return {
      .get_name = [](abi::Backend* it) { return of(it).device_.name().c_str(); },
      .free = [](abi::Backend* it) { delete &of(it); },
      .set_tensor_async =
          [](abi::Backend* it, abi::Tensor* tensor, const void* data, size_t offset, size_t size) {
            or_abort([&] {
              of(it).queue_->copy({.host = static_cast<std::byte*>(const_cast<void*>(data))},
                                  of(it).region_of(*tensor, offset, size), {size, 1, 1},
                                  of(it).order_of_copy(data));
            });
          },
      .get_tensor_async =
          [](abi::Backend* it, const abi::Tensor* tensor, void* data, size_t offset, size_t size) {
            or_abort([&] {
              of(it).queue_->copy(of(it).region_of(*tensor, offset, size),
                                  {.host = static_cast<std::byte*>(data)}, {size, 1, 1},
                                  of(it).order_of_copy(data));
            });
          },
      .cpy_tensor_async =
          [](abi::Backend* source, abi::Backend* it, const abi::Tensor* from, abi::Tensor* to) {
            return is_ours(source) && or_else(false, [&] {
                     core::Queue& queue = *of(source).queue_;
                     if (!copy_tensor(queue, *from, *to)) return false;
                     if (source != it) of(it).wait_for(*queue.marker({.wants_event = true}));
                     return true;
                   });
          },
      .synchronize = [](abi::Backend* it) { or_abort([&] { of(it).queue_->finish(); }); },
      .graph_compute = [](abi::Backend* it, abi::Graph* graph) { return of(it).compute(graph); },
      .event_record =
          [](abi::Backend* it, abi::Event* event) {
            or_abort([&] { Event::of(event).mark = of(it).queue_->marker({.wants_event = true}); });
          },
      .event_wait =
          [](abi::Backend* it, abi::Event* event) {
            if (const auto& mark = Event::of(event).mark) or_abort([&] { of(it).wait_for(*mark); });
          },
      .graph_optimize = [](abi::Backend*,
                           abi::Graph* graph) { gather_products(host().nodes_of(graph)); },
  };
}

}  // namespace plait::ggml
