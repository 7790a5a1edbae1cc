#include "core/staged_device.hpp"

#include <list>

#include "backend/backends.hpp"

namespace plait::test {
namespace {

Device& cpu_device() {
  static Device& device = *backend::discover_devices("cpu").devices.at(0).release();
  return device;
}

struct StagedMemory : Memory {
  StagedMemory(std::unique_ptr<Memory> memory, bool visible, std::atomic<uint64_t>* counter)
      : inner(std::move(memory)), is_visible(visible), allocated(counter) {
    if (allocated != nullptr) *allocated += inner->size();
  }
  ~StagedMemory() override {
    if (allocated != nullptr) *allocated -= inner->size();
  }

  uint64_t size() const override { return inner->size(); }
  std::byte* host_address() const override { return is_visible ? inner->host_address() : nullptr; }
  uint64_t address() const override { return inner->address(); }

  std::unique_ptr<Memory> inner;
  bool is_visible;
  std::atomic<uint64_t>* allocated;
};

struct StagedCode : Code {
  const CodeInfo& info() const override { return own_info; }
  Size3 choose_local_size(const Size3& size) const override {
    return inner->choose_local_size(size);
  }

  std::unique_ptr<Code> inner;
  LaunchFacts facts;
  CodeInfo own_info;
};

struct StagedTimestamp : Timestamp {
  uint64_t nanoseconds() const override { return time; }

  uint64_t time = 0;
};

// Dispatches alone, with what their spans point to.
struct StagedRecording : Recording {
  std::list<std::tuple<Dispatch, Bytes, std::vector<Binding>>> dispatches;
};

bool is_hidden(const Place& place) {
  return place.memory != nullptr && place.memory->host_address() == nullptr;
}

void unwrap(Memory*& memory) {
  if (memory != nullptr) memory = dynamic_cast<StagedMemory&>(*memory).inner.get();
}

}  // namespace

void Gate::open(std::optional<Error> failure) {
  std::unique_lock lock(mutex_);
  is_open_ = true;
  failure_ = std::move(failure);
  opened_.notify_all();
  lock.unlock();
  for (const auto& listener : listeners_) listener(failure_ ? &*failure_ : nullptr);
}

bool Gate::wait(Tick /*tick*/, std::chrono::nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  if (timeout == forever) opened_.wait(lock, [&] { return is_open_; });
  if (failure_) throw Error(*failure_);
  return is_open_;
}

void Gate::notify(Tick /*tick*/, std::function<void(const Error*)> done) {
  std::unique_lock lock(mutex_);
  if (!is_open_) return listeners_.push_back(std::move(done));
  lock.unlock();
  done(failure_ ? &*failure_ : nullptr);
}

class StagedDevice::StagedStream : public Stream {
 public:
  explicit StagedStream(StagedDevice& device) : device_(device), inner_(device.cpu_.make_stream()) {
    ++device_.streams;
  }
  ~StagedStream() override {
    inner_.reset();
    --device_.streams;
  }

  Tick submit(const Command& command) override {
    if (device_.refuses_commands) fail(ErrorKind::OutOfResources, "The device refuses commands.");
    ++device_.commands;
    if (Gate* gate = device_.next_gate_.exchange(nullptr)) pass_on(Wait{gate, 1});
    std::visit([&](const auto& alternative) { pass_on(alternative); }, command);
    return last_tick_;
  }
  Tick replay(const Recording& recording) override {
    for (auto [dispatch, arguments, bindings] :
         dynamic_cast<const StagedRecording&>(recording).dispatches) {
      dispatch.arguments = arguments;
      dispatch.bindings = bindings;
      submit(dispatch);
    }
    return last_tick_;
  }
  bool wait(Tick tick, std::chrono::nanoseconds timeout) override {
    return inner_->wait(tick, timeout);
  }
  void notify(Tick tick, std::function<void(const Error*)> done) override {
    ++device_.notifications;
    inner_->notify(tick, std::move(done));
  }

 private:
  void pass_on(Dispatch dispatch) {
    const auto& code = dynamic_cast<const StagedCode&>(*dispatch.code);
    std::vector bindings(dispatch.bindings.begin(), dispatch.bindings.end());
    for (Binding& binding : bindings) unwrap(binding.memory);
    dispatch.code = code.inner.get();
    dispatch.bindings = bindings;
    last_tick_ = inner_->submit(dispatch);
    clock_ += device_.time_of ? device_.time_of(code.facts) : device_.dispatch_nanoseconds.load();
    const std::scoped_lock lock(device_.mutex_);
    device_.dispatches_.push_back(code.facts);
  }
  void pass_on(Copy copy) {
    if (!is_hidden(copy.from) && is_hidden(copy.to)) device_.bytes_uploaded += volume(copy.extent);
    if (is_hidden(copy.from) && !is_hidden(copy.to))
      device_.bytes_downloaded += volume(copy.extent);
    unwrap(copy.from.memory);
    unwrap(copy.to.memory);
    last_tick_ = inner_->submit(copy);
  }
  void pass_on(Fill fill) {
    unwrap(fill.memory);
    last_tick_ = inner_->submit(fill);
  }
  void pass_on(const WriteTimestamp& write) {
    dynamic_cast<StagedTimestamp&>(*write.timestamp).time = clock_;
  }
  void pass_on(const Command& other) { last_tick_ = inner_->submit(other); }

  StagedDevice& device_;
  std::unique_ptr<Stream> inner_;
  Tick last_tick_ = 0;
  uint64_t clock_ = 0;
};

StagedDevice::StagedDevice(bool shares_host_memory) : cpu_(cpu_device()), info_(cpu_.info()) {
  info_.shares_host_memory = shares_host_memory;
  if (!shares_host_memory) info_.kind = DeviceKind::Gpu;
}

Gate& StagedDevice::stall_next_command() {
  next_gate_ = gates_.emplace_back(std::make_unique<Gate>()).get();
  return *gates_.back();
}

std::vector<LaunchFacts> StagedDevice::loads() {
  const std::scoped_lock lock(mutex_);
  return loads_;
}

std::vector<LaunchFacts> StagedDevice::dispatches() {
  const std::scoped_lock lock(mutex_);
  return dispatches_;
}

std::unique_ptr<Memory> StagedDevice::allocate(uint64_t size, MemoryKind kind) {
  const bool is_host = kind == MemoryKind::Host;
  if (!is_host && bytes_allocated + size > capacity) {
    fail(ErrorKind::OutOfDeviceMemory, "The device has no room for {} bytes.", size);
  }
  if (is_host) bytes_pinned += size;
  return std::make_unique<StagedMemory>(cpu_.allocate(size, kind),
                                        is_host || info_.shares_host_memory,
                                        is_host ? nullptr : &bytes_allocated);
}

std::unique_ptr<Memory> StagedDevice::adopt(std::span<std::byte> host) {
  std::unique_ptr<Memory> adopted = info_.shares_host_memory ? cpu_.adopt(host) : nullptr;
  return adopted ? std::make_unique<StagedMemory>(std::move(adopted), true, nullptr) : nullptr;
}

std::unique_ptr<Memory> StagedDevice::borrow(std::span<std::byte> host) {
  return std::make_unique<StagedMemory>(cpu_.borrow(host), true, nullptr);
}

std::unique_ptr<Code> StagedDevice::load(const Module& module, size_t kernel,
                                         const LaunchFacts& facts) {
  if (before_load) before_load(facts);
  auto code = std::make_unique<StagedCode>();
  code->inner = cpu_.load(module, kernel, facts);
  code->facts = facts;
  code->own_info = code->inner->info();
  if (facts.local_size) code->own_info.rivals = rivals;
  const std::scoped_lock lock(mutex_);
  loads_.push_back(facts);
  return code;
}

std::unique_ptr<Stream> StagedDevice::make_stream() {
  return std::make_unique<StagedStream>(*this);
}

std::unique_ptr<Timestamp> StagedDevice::make_timestamp() {
  return std::make_unique<StagedTimestamp>();
}

std::unique_ptr<Recording> StagedDevice::prepare(std::span<const Command> list) {
  ++preparations;
  auto recording = std::make_unique<StagedRecording>();
  for (const Command& command : list) {
    const auto& dispatch = std::get<Dispatch>(command);
    recording->dispatches.emplace_back(
        dispatch, Bytes(dispatch.arguments.begin(), dispatch.arguments.end()),
        std::vector(dispatch.bindings.begin(), dispatch.bindings.end()));
  }
  return recording;
}

}  // namespace plait::test
