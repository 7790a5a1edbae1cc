#include "core/job.hpp"

#include "backend/common/counter.hpp"

namespace plait::core {
namespace {

void acquire_buffers(Job& job, Channel& channel) {
  const Tick before = channel.last_tick();
  for (const Job::Use& use : job.uses) {
    use.buffer->storage().acquire(channel, use.site, use.range, use.access);
  }
  job.has_moved_data = channel.last_tick() != before;
}

// Runs `work`, which submits commands, between two timestamps if `timed`.
void submit_timed(Job& job, Channel& channel, TimerPool& timers, bool timed, const auto& work) {
  if (!timed) return work();
  job.timer = timers.borrow();
  channel.submit(WriteTimestamp{job.timer->start.get()});
  work();
  channel.submit(WriteTimestamp{job.timer->end.get()});
}

}  // namespace

// A kernel's time excludes moving its buffers. For a map or a migration, the moves are the command.
void Job::submit(Channel& channel, TimerPool& timers, bool profiles) {
  const auto submit_sequel = [&] {
    for (Job& next : sequel) next.submit(channel, timers, false);
  };
  if (!code) {
    return submit_timed(*this, channel, timers, profiles, [&] {
      acquire_buffers(*this, channel);
      if (earliest_start && !has_moved_data) {
        channel.submit_beside(channel.device(), std::get<Copy>(*command), *earliest_start);
      } else if (command) {
        channel.submit(*command);
      }
      if (recording != nullptr) channel.replay(*recording);
      submit_sequel();
    });
  }
  acquire_buffers(*this, channel);
  const Variants::Choice choice = code->choose(launch);
  submit_timed(*this, channel, timers, profiles || choice.wants_time, [&] {
    channel.submit(dispatch(choice));
    submit_sequel();
  });
  timed = choice;
  if (output.printer != nullptr) channel.submit(Printer::flush(output));
}

bool Job::may_touch(const Storage& storage) const {
  return launch.reaches_unbound_memory ||
         std::ranges::any_of(uses,
                             [&](const Use& use) { return &use.buffer->storage() == &storage; }) ||
         std::ranges::any_of(sequel, [&](const Job& next) { return next.may_touch(storage); });
}

std::optional<Error> Job::check() const try {
  for (const std::function<void()>& check : checks) check();
  return std::nullopt;
} catch (const std::exception&) {
  return backend::current_error();
}

void Job::report_times() const {
  if (timed.turn != nullptr) {
    code->report_turn(timed, launch.grid.global_size, timer->elapsed());
  } else if (timed.wants_time) {
    code->report_time(timer->elapsed());
  }
  for (const Job& next : sequel) next.report_times();
}

void Job::clear() {
  code.reset();
  launch.bindings.clear();
  launch.has_unbound_arguments = launch.reaches_unbound_memory = false;
  output = {};
  command.reset();
  recording = nullptr;
  kept.reset();
  sequel.clear();
  checks.clear();
  uses.clear();
  prerequisites.clear();
  follows_earlier = precedes_later = is_doomed = is_registered = false;
  timed = {};
  earliest_start.reset();
  has_moved_data = false;
  event.reset();
  awaited_streams.clear();
  timer.reset();
}

}  // namespace plait::core
