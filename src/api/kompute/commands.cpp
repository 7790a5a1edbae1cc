#include "api/kompute/commands.hpp"

#include "base/log.hpp"

namespace plait::kompute {
namespace {

thread_local Commands* recording = nullptr;

// Longer waits, of more than a century, are endless.
constexpr uint64_t longest_timeout = uint64_t{1} << 62;

}  // namespace

Commands::Commands(std::shared_ptr<Hardware> hardware, std::shared_ptr<core::Queue> queue,
                   uint32_t timed_operations)
    : hardware_(std::move(hardware)),
      driver_queue_(queue->options().driver_queue),
      graph_(std::move(queue)),
      timed_operations_(timed_operations) {}

Commands::~Commands() {
  try {
    wait(UINT64_MAX);
  } catch (const std::exception& error) {
    log(LogLevel::Warning, "A sequence that was never awaited has failed: {}", error.what());
  }
}

Commands* Commands::current() {
  return recording;
}

void Commands::record(const std::function<void(VkCommandBuffer)>& operation, bool is_custom) {
  if (timestamps_used_ > timed_operations_) {
    fail(ErrorKind::InvalidArgument,
         "The sequence was made with timestamps for {} operations, and cannot record more.",
         timed_operations_);
  }
  const auto before = std::tuple(graph_.size(), dependencies_.size(), timestamps_used_);
  Commands* outer = std::exchange(recording, this);
  try {
    record_operation(operation, is_custom);
  } catch (...) {
    recording = outer;
    raw_.reset();
    refusal_.reset();
    const auto [steps, dependencies, timestamps] = before;
    graph_.truncate(steps);
    dependencies_.resize(dependencies);
    timestamps_used_ = timestamps;
    throw;
  }
  recording = outer;
}

void Commands::record_operation(const std::function<void(VkCommandBuffer)>& operation,
                                bool is_custom) {
  has_run_ = false;
  if (timestamps_used_ == 0) add_timestamp();
  if (is_custom && hardware_->is_vulkan()) {
    raw_ = backend::vulkan::begin_raw_commands(hardware_->device(), driver_queue_);
  }
  operation(handle());
  if (refusal_) throw Error(*refusal_);
  if (raw_) {
    raw_->finish();
    graph_.run_native(std::move(raw_));
  }
  add_timestamp();
}

void Commands::clear() {
  graph_.truncate(0);
  dependencies_.clear();
  timestamps_used_ = 0;
  has_run_ = false;
  if (started_) timestamps_.clear();  // Work in flight will still write them.
}

void Commands::depend_on(Dependency dependency) {
  if (dependency.resource->is_destroyed()) {
    fail(ErrorKind::InvalidArgument, "The algorithm's {} has been destroyed or rebuilt.",
         dependency.noun);
  }
  if (dependency.resource->hardware() != hardware_) {
    fail(ErrorKind::InvalidArgument, "The {} belongs to another device than the sequence.",
         dependency.noun);
  }
  dependencies_.push_back(std::move(dependency));
}

Storage& Commands::use(abi::Storage& storage) {
  auto& own = static_cast<Storage&>(storage);
  depend_on({own.shared_from_this(), own.noun()});
  return own;
}

Pipeline& Commands::use(abi::Pipeline& pipeline) {
  auto& own = static_cast<Pipeline&>(pipeline);
  depend_on({own.shared_from_this(), "algorithm"});
  for (const Pipeline::Use& bound : own.uses()) use(*bound.storage);
  return own;
}

void Commands::move_last_to_raw() {
  if (!raw_) return;
  if (const std::optional<Command> command = graph_.hand_over_last()) raw_->record(*command);
}

void Commands::add_copy(const std::shared_ptr<core::Buffer>& from,
                        const std::shared_ptr<core::Buffer>& to) {
  if (from == to) return;
  graph_.copy({from}, {to}, {from->size(), 1, 1});
  move_last_to_raw();
}

void Commands::add_timestamp() {
  if (timed_operations_ == 0) return;
  if (timestamps_used_ == timestamps_.size()) {
    timestamps_.push_back(hardware_->device().make_timestamp());
  }
  graph_.write_timestamp(timestamps_[timestamps_used_++]);
}

void Commands::upload(abi::Storage& storage) {
  Storage& own = use(storage);
  if (own.needs_syncs()) add_copy(own.host_copy(), own.primary());
}

void Commands::download(abi::Storage& storage) {
  Storage& own = use(storage);
  if (own.needs_syncs()) add_copy(own.primary(), own.host_copy());
}

void Commands::copy(abi::Storage& from, abi::Storage& to) {
  from.check_copy_to(to);
  add_copy(use(from).primary(), use(to).primary());
}

void Commands::copy_on_host(abi::Storage& from, abi::Storage& to) {
  Storage& source = use(from);
  Storage& target = use(to);
  if (source.has_host_copy() && target.needs_syncs()) {
    add_copy(source.host_copy(), target.host_copy());
  }
}

void Commands::bind(abi::Pipeline& pipeline, const abi::RawValues& push) {
  Pipeline& own = use(pipeline);
  if (!raw_) return;
  graph_.launch(own.kernel_with(text_bytes(push.bytes)), own.grid({1, 1, 1}));
  raw_->bind(std::get<Dispatch>(graph_.hand_over_last().value()));
}

void Commands::dispatch(abi::Pipeline& pipeline, const abi::RawValues& push,
                        const kp::Workgroup& groups) {
  Pipeline& own = use(pipeline);
  for (const auto& [storage, may_write] : own.uses()) {
    if (storage->is_mirrored()) add_copy(storage->host_copy(), storage->bound());
  }
  graph_.launch(own.kernel_with(text_bytes(push.bytes)), own.grid(groups));
  move_last_to_raw();
  for (const auto& [storage, may_write] : own.uses()) {
    if (storage->is_mirrored() && may_write) add_copy(storage->bound(), storage->host_copy());
  }
}

std::shared_ptr<core::Event> Commands::submit(const core::Order& order) {
  for (const auto& [resource, noun] : dependencies_) {
    if (!resource->is_destroyed()) continue;
    fail(ErrorKind::InvalidArgument, "The sequence has recorded a destroyed {}.", noun);
  }
  has_run_ = true;
  return graph_.run(order);
}

void Commands::run() {
  if (graph_.size() == 0 && !started_) return;
  submit({.blocking = true});
  started_.reset();
}

void Commands::start() {
  started_ = submit({.wants_event = true});
  started_->state();  // A stream may collect commands until someone asks about them.
}

bool Commands::wait(uint64_t nanoseconds) {
  const std::shared_ptr<core::Event> event = std::move(started_);
  if (!event) return true;
  if (nanoseconds > longest_timeout) {
    event->wait();
  } else if (!event->wait_for(std::chrono::nanoseconds(nanoseconds))) {
    started_ = event;
  }
  return !started_;
}

std::vector<uint64_t> Commands::timestamps() {
  if (timed_operations_ == 0) {
    fail(ErrorKind::InvalidArgument, "The sequence was made with no timestamps.");
  }
  if (!has_run_) {
    fail(ErrorKind::InvalidArgument, "The sequence has no timestamps until it is evaluated.");
  }
  if (started_) started_->wait();
  const long double period =
      hardware_->is_vulkan()
          ? backend::vulkan::properties_of(hardware_->device()).limits.timestampPeriod
          : 1;
  std::vector<uint64_t> ticks;
  uint64_t latest = 0;  // Each is matched to the host's clock only roughly, and none may go back.
  for (const auto& timestamp : std::span(timestamps_).first(timestamps_used_)) {
    latest = std::max(latest, timestamp->nanoseconds());
    ticks.push_back(static_cast<uint64_t>(latest / period));
  }
  return ticks;
}

}  // namespace plait::kompute

kp::detail::Commands& kp::detail::commands_of(VkCommandBuffer handle) {
  plait::kompute::Commands* commands = plait::kompute::Commands::current();
  if (commands == nullptr || commands->handle() != handle) {
    plait::fail(plait::ErrorKind::InvalidArgument,
                "Commands can be recorded only in an operation's record method, and only into the "
                "command buffer that its sequence passed to it.");
  }
  return *commands;
}
