#include "core/variants.hpp"

#include <algorithm>

#include "base/log.hpp"
#include "base/options.hpp"
#include "core/service_thread.hpp"

namespace plait::core {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Duration = Variants::Duration;

// Shorter launches are mostly overhead, which no variant removes.
constexpr Duration shortest_launch_to_improve = 5us;
// Holding back shorter launches could leave the device idle.
constexpr Duration shortest_launch_to_hold = 200us;
// One launch is timed for about this much running, or else once in so many.
constexpr Duration timing_period = 1ms;
constexpr uint64_t most_launches_untimed = 1024;
constexpr uint64_t launches_untimed_at_first = 16;
// A process that finds its code in the cache cannot tell that compiling it was slow.
constexpr Duration compile_time_to_remember = 50ms;

// So few work-items gain less from unrolling than it costs to compile, unless they loop for long.
constexpr uint64_t most_items_of_brief_launch = 16384;

// A launch this many times longer than a compile can afford to wait for one.
constexpr int long_launch_in_compiles = 4;
constexpr Duration shortest_long_launch = 100ms;

// How long a kernel must have run to be worth compiling again. A quick compile is a cheap bet and
// is made early; one of a second or more must be matched in full.
Duration time_to_repay(Duration compile_time, size_t attempts) {
  const double share = std::min(1.0, std::chrono::duration<double>(compile_time).count());
  const auto first = std::max<Duration>(1ms, duration_cast<Duration>(compile_time * share));
  return first * (1 + attempts * attempts);
}

}  // namespace

VariantMode configured_variant_mode() {
  const std::string& name = options().variants;
  if (name == "auto") return VariantMode::Auto;
  if (name == "never") return VariantMode::Never;
  if (name == "always") return VariantMode::Always;
  fail(ErrorKind::InvalidArgument, "PLAIT_VARIANTS is '{}', but must be auto, never or always.",
       name);
}

Variants::Variants(Device& device, std::shared_ptr<const Module> module, size_t kernel,
                   VariantMode mode, std::shared_ptr<Buffer> variables)
    : device_(device),
      module_(std::move(module)),
      kernel_(kernel),
      mode_(device.info().takes_only_shaders ? VariantMode::Never : mode),
      variables_(std::move(variables)),
      checks_without_code_(device.common_local_size({1, 1, 1}).has_value()),
      may_load_in_prepare_(mode_ == VariantMode::Always),
      history_(this->kernel(), device.info(), mode == VariantMode::Always ? 1 : 2) {}

const std::shared_ptr<Variants>& Variants::for_fixed_values(ByteView arguments) {
  const std::vector<Parameter>& parameters = kernel().parameters;
  const auto holds = [&](const LaunchFacts::Constant& constant) {
    return integer_argument(arguments, parameters[constant.parameter]) == constant.bits;
  };
  const std::scoped_lock lock(mutex_);
  for (const std::shared_ptr<Variants>& known : by_fixed_values_) {
    if (std::ranges::all_of(known->fixed_, holds)) return known;
  }
  auto added = std::make_shared<Variants>(device_, module_, kernel_, mode_, variables_);
  for (uint32_t index = 0; index < parameters.size(); ++index) {
    if (!parameters[index].is_fixed) continue;
    added->fixed_.push_back({index, integer_argument(arguments, parameters[index])});
  }
  return by_fixed_values_.emplace_front(std::move(added));
}

uint64_t Variants::max_group_items() {
  return checks_without_code_ ? device_.info().max_group_items : code_info().max_group_items;
}

Size3 Variants::choose_local_size(const Size3& global_size) {
  if (kernel().required_local_size) return *kernel().required_local_size;
  const Code* code = checks_without_code_ ? nullptr : &generic(usual_tier());
  const std::scoped_lock lock(mutex_);
  if (global_size != last_global_size_) {
    last_local_size_ = code != nullptr ? code->choose_local_size(global_size)
                                       : device_.common_local_size(global_size).value();
    last_global_size_ = global_size;
  }
  return last_local_size_;
}

Variants::Tier Variants::tier_of(const Launch& launch) const {
  // A driver compiles a shader in one way, whatever the facts.
  if (device_.info().takes_only_shaders) return Plain;
  if (launch.uneven_groups) return launch.small ? SmallUneven : AnyUneven;
  if (!launch.small) return Any;
  const bool is_plain =
      launch.disjoint_buffers && launch.zero_global_offset && launch.aligned_buffers;
  return is_plain ? usual_tier() : Small;
}

const Code& Variants::generic(Tier tier) {
  if (const Code* code = ready_generic_[tier].load(std::memory_order_acquire)) return *code;
  const std::scoped_lock compiling(generic_mutex_);
  if (generic_[tier]) return *generic_[tier];

  if (!has_code_) recall();
  generic_[tier] = compile({.small = tier != Any && tier != AnyUneven,
                            .disjoint_buffers = tier == Plain,
                            .zero_global_offset = tier == Plain,
                            .aligned_buffers = tier == Plain,
                            .uneven_groups = tier >= AnyUneven});
  ready_generic_[tier].store(generic_[tier].get(), std::memory_order_release);
  if (!has_code_.exchange(true)) remember_compile_time();
  return *generic_[tier];
}

bool Variants::has_code_for(const Launch& launch) {
  if (ready_generic_[tier_of(launch)].load(std::memory_order_acquire) != nullptr) return true;
  const std::scoped_lock lock(mutex_);
  return find_best(launch) != nullptr;
}

// Most kernels are launched in one way only, and that way's code is faster and no slower to make.
void Variants::load_first_code(const Launch& launch) {
  const std::scoped_lock compiling(generic_mutex_);
  if (has_code_) return;
  recall();
  std::unique_lock lock(mutex_);
  std::optional<LaunchFacts> facts = take_facts_to_load(launch);
  if (!facts) {
    facts = history_.lasting_facts(launch);
    facts->brief = volume(launch.grid.global_size) <= most_items_of_brief_launch;
  }
  lock.unlock();
  std::unique_ptr<Contest> contest = open_contest(*facts, compile(*facts));
  lock.lock();
  insert(*facts, std::move(contest));
  lock.unlock();
  has_code_ = true;
  remember_compile_time();
}

void Variants::recall() {
  if (mode_ != VariantMode::Auto) return;
  VariantRecord record = VariantRecord::load(DiskCache::shared(), record_key());
  const std::scoped_lock lock(mutex_);
  recorded_compile_time_ = compile_time_ = record.compile_time;
  remembered_ = std::move(record.variants);
  may_load_in_prepare_ = !remembered_.empty();
}

void Variants::remember_compile_time() {
  std::unique_lock lock(mutex_);
  const Duration time = compile_time_;
  const Duration known = std::max(recorded_compile_time_, compile_time_to_remember);
  lock.unlock();
  if (mode_ != VariantMode::Auto || time <= known) return;
  VariantRecord record = VariantRecord::load(DiskCache::shared(), record_key());
  record.compile_time = time;
  record.store(DiskCache::shared(), record_key());
}

std::unique_ptr<Code> Variants::compile(LaunchFacts facts) {
  facts.constants.insert(facts.constants.end(), fixed_.begin(), fixed_.end());
  std::ranges::sort(facts.constants, {}, &LaunchFacts::Constant::parameter);
  const Clock::time_point start = Clock::now();
  std::unique_ptr<Code> code = device_.load(*module_, kernel_, facts);
  const Duration time = Clock::now() - start;
  log(LogLevel::Detail, "Loaded {} of the kernel '{}' for {} in {:.1f} ms.",
      facts.local_size || facts.aligned_buffers ? "a variant" : "the generic code", kernel().name,
      device_.info().name, std::chrono::duration<double, std::milli>(time).count());
  const std::scoped_lock lock(mutex_);
  compile_time_ = std::max(compile_time_, time);
  return code;
}

void Variants::insert(const LaunchFacts& facts, std::unique_ptr<Contest> contest) {
  const auto place = std::ranges::find_if(
      variants_, [&](const Variant& other) { return rank(other.facts) <= rank(facts); });
  variants_.insert(place, {facts, std::move(contest)});
}

// The generic code can run any launch, so a failure here costs only speed.
void Variants::add_variant(const LaunchFacts& facts) {
  try {
    std::unique_ptr<Code> code = compile(facts);
    if (code->info().max_group_items < volume(facts.local_size.value_or(Size3{}))) {
      fail(ErrorKind::OutOfResources, "Its groups would need too many registers.");
    }
    std::unique_ptr<Contest> contest = open_contest(facts, std::move(code));
    const std::scoped_lock lock(mutex_);
    insert(facts, std::move(contest));
  } catch (const std::exception& error) {
    log(LogLevel::Warning, "A variant of the kernel '{}' is not used: {}", kernel().name,
        error.what());
    const std::scoped_lock lock(mutex_);
    attempts_ = limit;
  }
}

Digest Variants::record_key() const {
  const DeviceInfo& info = device_.info();
  Digest key = module_->digest.with("variants").with(kernel_).with(info.backend).with(info.name);
  for (const LaunchFacts::Constant& constant : fixed_) key = key.with(constant.bits);
  return key;
}

void Variants::remember(const LaunchFacts& facts) {
  VariantRecord record = VariantRecord::load(DiskCache::shared(), record_key());
  {
    const std::scoped_lock lock(mutex_);
    if (std::ranges::find(variants_, facts, &Variant::facts) == variants_.end()) return;
    record.compile_time = compile_time_;
  }
  std::erase(record.variants, facts);
  if (record.variants.size() == limit) record.variants.erase(record.variants.begin());
  record.variants.push_back(facts);
  record.store(DiskCache::shared(), record_key());
}

const Variants::Variant* Variants::find_best(const Launch& launch) const {
  const auto best = std::ranges::find_if(
      variants_, [&](const Variant& variant) { return launch.satisfies(variant.facts, kernel()); });
  return best != variants_.end() ? &*best : nullptr;
}

void Variants::prepare(const Launch& launch) {
  const bool starts_with_variant = checks_without_code_ && mode_ == VariantMode::Auto &&
                                   !launch.uneven_groups && module_->shipped_code.empty();
  if (starts_with_variant && !has_code_) load_first_code(launch);
  if (!has_code_for(launch)) generic(tier_of(launch));
  if (launch.uneven_groups) return;
  if (!may_load_in_prepare_.load(std::memory_order_relaxed) && !expects_better_code()) return;
  std::unique_lock lock(mutex_);
  if (is_long_running()) {
    compiled_.wait_for(lock, *launch_time_ / long_launch_in_compiles, [&] { return !compiling_; });
  }
  if (const std::optional<LaunchFacts> facts = take_facts_to_load(launch)) {
    ++attempts_;
    lock.unlock();
    add_variant(*facts);
  }
}

std::optional<LaunchFacts> Variants::take_facts_to_load(const Launch& launch) {
  if (attempts_ >= limit) return std::nullopt;
  const Variant* loaded = find_best(launch);
  const unsigned loaded_rank = loaded != nullptr ? rank(loaded->facts) : 0;
  if (mode_ == VariantMode::Always) {
    const LaunchFacts& wanted = history_.observe(launch);
    return rank(wanted) > loaded_rank ? std::optional(wanted) : std::nullopt;
  }
  const auto use = [&](const LaunchFacts& facts) {
    return launch.satisfies(facts, kernel()) ? rank(facts) : 0;
  };
  const auto best = std::ranges::max_element(remembered_, {}, use);
  if (best == remembered_.end() || use(*best) <= loaded_rank) return std::nullopt;
  LaunchFacts facts = std::move(*best);
  remembered_.erase(best);
  may_load_in_prepare_ = !remembered_.empty();
  return facts;
}

Variants::Choice Variants::choose(const Launch& launch, bool can_time) {
  if (mode_ == VariantMode::Never || launch.uneven_groups) return {&generic(tier_of(launch))};
  std::unique_lock lock(mutex_);
  const Variant* best = find_best(launch);
  Choice choice;
  if (best == nullptr) {
    lock.unlock();
    choice.code = &generic(tier_of(launch));
    lock.lock();
  } else {
    choice = choose_among_rivals(*best, launch.grid.global_size, can_time);
    advance_contest(*best, time_to_repay(compile_time_, 1));
  }
  if (mode_ == VariantMode::Always) return choice;

  const LaunchFacts& wanted = history_.observe(launch);
  could_improve_ = attempts_ < limit && (best == nullptr || rank(wanted) > rank(best->facts));
  if (could_improve_ && !compiling_ && !choice.wants_time)
    choice.wants_time = count_launch(launch, wanted);
  update_expectation();
  return choice;
}

// Returns whether to time the launch.
bool Variants::count_launch(const Launch& launch, const LaunchFacts& wanted) {
  if (launch_time_ >= shortest_launch_to_improve) time_spent_ += *launch_time_;
  if (time_spent_ != 0ns && time_spent_ >= time_to_repay(compile_time_, attempts_)) {
    compile_in_background(wanted);
    return false;
  }
  const uint64_t items = volume(launch.grid.global_size);
  if (launches_until_timing_ != 0 && items / 2 <= most_items_timed_) {
    --launches_until_timing_;
    return false;
  }
  most_items_timed_ = std::max(most_items_timed_, items);
  launches_until_timing_ = launches_untimed_at_first;
  return true;
}

void Variants::report_time(Duration time) {
  const std::scoped_lock lock(mutex_);
  // A short time counts only if it repeats: a cold cache or an interrupt can account for all of it.
  launch_time_ = time < shortest_launch_to_hold ? std::min(time, last_time_) : time;
  last_time_ = time;
  launches_until_timing_ =
      time < shortest_launch_to_improve ? most_launches_untimed : timing_period / time;
  if (*launch_time_ < time / 2 && time >= shortest_launch_to_improve) launches_until_timing_ = 0;
  // Otherwise the next launch decides, when more is known of the arguments.
  if (is_long_running() && attempts_ == 0) compile_in_background(history_.latest());
  update_expectation();
}

bool Variants::is_long_running() const {
  return launch_time_ >= std::max(shortest_long_launch, compile_time_ * long_launch_in_compiles);
}

void Variants::in_background(std::function<void(Variants&)> task) {
  ServiceThread& thread = ServiceThread::compiler();
  thread.post_at(Clock::now(), [weak = weak_from_this(), task = std::move(task), &thread] {
    const std::shared_ptr<Variants> self = weak.lock();
    if (!self) return;
    // A GPU's driver is torn down at exit, whoever is inside it.
    if (self->device_.info().kind == DeviceKind::Cpu) {
      thread.let_exit_abandon_task();
    } else {
      ServiceThread::renew_exit_handler();
    }
    task(*self);
  });
}

void Variants::compile_in_background(const LaunchFacts& facts) {
  in_background([facts](Variants& self) {
    self.add_variant(facts);
    self.remember(facts);
    const std::scoped_lock lock(self.mutex_);
    self.compiling_ = self.could_improve_ = false;
    self.update_expectation();
    self.compiled_.notify_all();
  });
  compiling_ = true;
  time_spent_ = 0ns;
  ++attempts_;
}

void Variants::update_expectation() {
  const bool is_slow = launch_time_.value_or(Duration::max()) >= shortest_launch_to_hold;
  expects_better_code_.store(could_improve_ && is_slow, std::memory_order_relaxed);
}

}  // namespace plait::core
