#include "api/ggml/device.hpp"

#include "api/ggml/backend.hpp"
#include "api/ggml/boundary.hpp"
#include "api/ggml/node.hpp"
#include "device/memory_gauge.hpp"

namespace plait::ggml {
namespace {

constexpr size_t most_verdicts = 1 << 14;

// Of all that decides whether a node is taken. The layers of a model repeat a few.
Digest digest_of(const abi::Tensor& node) {
  std::vector<int64_t> facts(node.op_params.begin(), node.op_params.end());
  const auto add = [&](const abi::Tensor& it) {
    facts.insert(facts.end(), {it.type, static_cast<int64_t>(it.view_offs), is_weight(it)});
    facts.insert(facts.end(), it.ne.begin(), it.ne.end());
    facts.insert(facts.end(), it.nb.begin(), it.nb.end());
  };
  add(node);
  for (const abi::Tensor* source : node.src) {
    facts.push_back(source != nullptr);
    if (source != nullptr) add(*source);
  }
  return Digest::of(std::as_bytes(std::span(facts))).with(node.op);
}

}  // namespace

Device::Device(plait::Device& hardware, size_t index, abi::Registry& registry)
    : hardware_(hardware),
      name_(fmt::format("Plait{}", index)),
      handle_{table(), &registry, this},
      buffer_type_(*this, MemoryKind::Device),
      host_buffer_type_(*this, MemoryKind::Host) {
  if (const std::optional<NvidiaInfo>& it = hardware.info().nvidia) {
    bus_address_ =
        fmt::format("{:04x}:{:02x}:{:02x}.0", it->pci_domain, it->pci_bus, it->pci_device);
  }
}

core::Queue& Device::queue() {
  std::call_once(has_queue_, [&] { queue_ = core::Queue::create(hardware_); });
  return *queue_;
}

bool Device::supports(const abi::Tensor& node) {
  if (!does_work(node)) return true;
  const Digest key = digest_of(node);
  const std::scoped_lock lock(verdicts_mutex_);
  if (const auto found = verdicts_.find(key); found != verdicts_.end()) return found->second;
  if (verdicts_.size() == most_verdicts) verdicts_.clear();
  try {
    Translation trial{ops::Plan(ops::Target::of(hardware_.info()))};
    Node(trial, node).translate();
    return verdicts_[key] = true;
  } catch (const ops::Misfit& misfit) {
    if (declined_.insert(operation_of(node)).second) {
      log(LogLevel::Warning, "{} leaves a {} to another of ggml's back ends. {}", name_,
          operation_of(node), misfit.what());
    }
    return verdicts_[key] = false;
  }
}

void Device::add(Backend& backend) {
  const std::scoped_lock lock(backends_mutex_);
  backends_.push_back(&backend);
}

void Device::remove(Backend& backend) {
  const std::scoped_lock lock(backends_mutex_);
  std::erase(backends_, &backend);
}

void Device::finish_all_work() {
  const std::scoped_lock lock(backends_mutex_);
  for (Backend* backend : backends_) backend->queue().finish();
}

void Device::forget_plans_on(const core::Buffer& buffer) {
  const std::scoped_lock lock(backends_mutex_);
  for (Backend* backend : backends_) backend->plans().forget(buffer);
}

abi::DeviceProperties Device::properties() const {
  const DeviceInfo& info = hardware_.info();
  const bool is_gpu = info.kind == DeviceKind::Gpu;
  return {.name = name_.c_str(),
          .description = info.name.c_str(),
          .memory_free = or_else(
              uint64_t{0}, [&] { return dynamic_cast<MemoryGauge&>(hardware_).free_bytes(); }),
          .memory_total = info.memory_bytes,
          .type = handle_.table.get_type(const_cast<abi::Device*>(&handle_)),
          .device_id = bus_address_.empty() ? nullptr : bus_address_.c_str(),
          .is_asynchronous = true,
          .has_host_buffers = is_gpu,
          .has_events = true,
          .allows_file_mapping = true};
}

abi::DeviceTable Device::table() {
  return {
      .get_name = [](abi::Device* it) { return of(it).name_.c_str(); },
      .get_description = [](abi::Device* it) { return of(it).hardware_.info().name.c_str(); },
      .get_memory =
          [](abi::Device* it, size_t* free, size_t* total) {
            const abi::DeviceProperties properties = of(it).properties();
            *free = properties.memory_free;
            *total = properties.memory_total;
          },
      // llama.cpp gives an integrated GPU all layers and the cache, unless there is a real one.
      .get_type =
          [](abi::Device* it) {
            return of(it).hardware_.info().kind == DeviceKind::Gpu ? abi::DeviceType::Gpu
                                                                   : abi::DeviceType::IntegratedGpu;
          },
      .get_props = [](abi::Device* it, abi::DeviceProperties* out) { *out = of(it).properties(); },
      .init_backend =
          [](abi::Device* it, const char*) {
            return or_else<abi::Backend*>(nullptr, [&] { return (new Backend(of(it)))->handle(); });
          },
      .get_buffer_type = [](abi::Device* it) { return of(it).buffer_type_.handle(); },
      .get_host_buffer_type =
          [](abi::Device* it) {
            Device& device = of(it);
            return device.hardware_.info().shares_host_memory ? nullptr
                                                              : device.host_buffer_type_.handle();
          },
      .supports_op =
          [](abi::Device* it, const abi::Tensor* node) {
            return or_else(false, [&] { return of(it).supports(*node); });
          },
      .supports_buft = [](abi::Device* it,
                          abi::BufferType* type) { return type == of(it).buffer_type_.handle(); },
      .event_new = [](abi::Device* it) { return (new Event(it))->handle(); },
      .event_free = [](abi::Device*, abi::Event* event) { delete &Event::of(event); },
      .event_synchronize =
          [](abi::Device*, abi::Event* event) {
            if (const auto& mark = Event::of(event).mark) or_abort([&] { mark->wait(); });
          },
  };
}

}  // namespace plait::ggml
