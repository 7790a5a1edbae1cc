#include "core/graph.hpp"

#include <tuple>

namespace plait::core {
namespace {

// Choosing code takes a few percent of this, and only launches that take longer get variants.
constexpr std::chrono::microseconds choice_period_per_step(4);

// One use for each range of a buffer, which fetches what the first needs and writes if any does.
std::vector<Job::Use> merge_uses(std::span<const Job> steps) {
  std::vector<Job::Use> merged;
  std::map<std::tuple<const Buffer*, uint64_t, uint64_t>, size_t> places;
  for (const Job& step : steps) {
    for (const Job::Use& use : step.uses) {
      const auto [place, is_new] =
          places.try_emplace({use.buffer.get(), use.range.offset, use.range.size}, merged.size());
      if (is_new) merged.push_back(use);
      Access& access = merged[place->second].access;
      if (access == Access::Read && use.access != Access::Read) access = Access::ReadWrite;
    }
  }
  return merged;
}

// A replay brings its buffers into place only once, before it starts.
bool moves_between_steps(std::span<const Job> steps) {
  std::map<const Storage*, Sites> sites;
  for (const Job& step : steps) {
    for (const Job::Use& use : step.uses) {
      if (sites.try_emplace(&use.buffer->storage(), use.site).first->second != use.site)
        return true;
    }
  }
  return false;
}

void copy_step(const Job& step, Job& job) {
  if (step.code) step.code->prepare(step.launch);
  job.code = step.code;
  job.launch = step.launch;
  job.output = step.output;
  job.command = step.command;
  job.uses = step.uses;
  job.kept = step.kept;
}

}  // namespace

// A replay that is in flight shares this, so the graph may change or go meanwhile.
struct Graph::Prepared {
  std::vector<Job::Use> uses;
  bool reaches_unbound_memory = false;
  std::vector<std::shared_ptr<const void>> kept;
  std::list<Printer::Output> outputs;
  std::unique_ptr<Recording> recording;  // Last, so that it goes before what it points to.
};

void Graph::launch(const Kernel& kernel, const Grid& grid) {
  Job step;
  queue_->describe_launch(step, kernel, grid);
  append(std::move(step));
}

void Graph::copy(const Region& from, const Region& to, const Size3& extent) {
  Job step;
  if (volume(extent) != 0) queue_->describe_copy(step, from, to, extent);
  append(std::move(step));
}

void Graph::fill(const std::shared_ptr<Buffer>& buffer, const Range& range, ByteView pattern) {
  const auto kept = std::make_shared<Bytes>(pattern.begin(), pattern.end());
  Job step{.kept = kept};
  if (range.size != 0) queue_->describe_fill(step, buffer, range, *kept);
  append(std::move(step));
}

void Graph::write_timestamp(std::shared_ptr<Timestamp> timestamp) {
  append({.command = WriteTimestamp{timestamp.get()}, .kept = std::move(timestamp)});
}

void Graph::run_native(std::shared_ptr<const NativeCommands> commands) {
  // The steps that were handed over become a part of this one.
  auto kept = std::make_shared<std::vector<std::shared_ptr<const void>>>();
  const auto is_handed_over = [](const Job& step) { return !step.code && !step.command; };
  const auto first = std::find_if_not(steps_.rbegin(), steps_.rend(), is_handed_over).base();
  Job step{.command = Native{commands.get()}, .uses = merge_uses({first, steps_.end()})};
  for (const Job& part : std::span(first, steps_.end())) kept->push_back(part.kept);
  kept->push_back(std::move(commands));
  step.kept = std::move(kept);
  steps_.erase(first, steps_.end());
  append(std::move(step));
}

std::optional<Command> Graph::hand_over_last() {
  Job& step = steps_.back();
  if (!step.code) return std::exchange(step.command, std::nullopt);
  step.code->prepare(step.launch);
  const Dispatch dispatch = step.dispatch(step.code->choose(step.launch, false));
  step.kept = std::exchange(step.code, nullptr);
  return dispatch;
}

void Graph::truncate(size_t size) {
  steps_.resize(size);
  start_over();
}

void Graph::append(Job step) {
  steps_.push_back(std::move(step));
  start_over();
}

void Graph::start_over() {
  runs_ = 0;
  prepared_.reset();
}

std::shared_ptr<Event> Graph::run(const Order& order) {
  if (steps_.empty()) return queue_->skip(order);
  if (runs_ < runs_before_preparing || !can_prepare_) {
    if (++runs_ == runs_before_preparing) can_prepare_ = !moves_between_steps(steps_);
    return run_unprepared(order);
  }
  if ((!prepared_ || Clock::now() >= next_choice_) && choose_code()) prepared_.reset();
  if (is_contested_) return run_unprepared(order);
  if (!prepared_) prepared_ = prepare();
  Queue::Jobs jobs = queue_->new_job();
  jobs.front().recording = prepared_->recording.get();
  jobs.front().uses = prepared_->uses;
  jobs.front().launch.reaches_unbound_memory = prepared_->reaches_unbound_memory;
  jobs.front().kept = prepared_;
  return queue_->enqueue(std::move(jobs), order);
}

std::shared_ptr<Event> Graph::run_unprepared(const Order& order) {
  const QueueOptions& options = queue_->options();
  const bool is_timed = options.profiles && order.wants_event;
  std::shared_ptr<Event> event =
      is_timed || options.out_of_order ? run_as_batch(order) : run_steps(order);
  queue_->flush();
  return event;
}

std::shared_ptr<Event> Graph::run_steps(const Order& order) {
  std::shared_ptr<Event> event;
  for (const Job& step : steps_) {
    Queue::Jobs jobs = queue_->new_job();
    copy_step(step, jobs.front());
    event = queue_->enqueue(std::move(jobs), &step == &steps_.back() ? order : Order{order.after});
  }
  return event;
}

// So that the event's times are those of all the steps, and no step can pass one that is held.
std::shared_ptr<Event> Graph::run_as_batch(const Order& order) {
  Queue::Jobs jobs = queue_->new_job();
  for (const Job& step : steps_) copy_step(step, jobs.front().sequel.emplace_back());
  return queue_->enqueue(std::move(jobs), order);
}

// This also counts the launches towards their variants. Returns whether any has other code now.
bool Graph::choose_code() {
  bool has_changed = false;
  bool may_change = false;
  is_contested_ = false;
  chosen_.resize(steps_.size());
  for (size_t index = 0; index < steps_.size(); ++index) {
    const Job& step = steps_[index];
    if (!step.code) continue;
    step.code->prepare(step.launch);
    const Variants::Choice choice = step.code->choose(step.launch, false);
    has_changed |= std::exchange(chosen_[index], choice).code != choice.code;
    is_contested_ |= choice.contest != nullptr;
    may_change |= step.code->mode() != VariantMode::Never;
  }
  next_choice_ = may_change ? Clock::now() + choice_period_per_step * std::ssize(steps_)
                            : Clock::time_point::max();
  return has_changed;
}

std::shared_ptr<const Graph::Prepared> Graph::prepare() const {
  auto prepared = std::make_shared<Prepared>();
  prepared->uses = merge_uses(steps_);
  std::vector<Command> commands;
  for (size_t index = 0; index < steps_.size(); ++index) {
    const Job& step = steps_[index];
    if (step.kept) prepared->kept.push_back(step.kept);
    if (step.command) commands.push_back(*step.command);
    if (!step.code) continue;
    prepared->kept.push_back(step.code);
    prepared->reaches_unbound_memory |= step.launch.reaches_unbound_memory;
    commands.emplace_back(step.dispatch(chosen_[index]));
    if (step.output.printer == nullptr) continue;
    commands.emplace_back(Printer::flush(prepared->outputs.emplace_back(step.output)));
  }
  prepared->recording = queue_->device().prepare(commands);
  return prepared;
}

}  // namespace plait::core
