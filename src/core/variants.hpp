#pragma once

#include <array>
#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>

#include "core/contest.hpp"
#include "core/launch_history.hpp"
#include "core/variant_record.hpp"
#include "device/device.hpp"

namespace plait::core {

class Buffer;

enum class VariantMode { Auto, Never, Always };

// As PLAIT_VARIANTS says. Throws InvalidArgument for an unknown value.
VariantMode configured_variant_mode();

// The compiled forms of one kernel on one device, and the policy that adds to them.
//
// A CPU compiles a kernel for the facts of its first launch. Generic code is compiled when a launch
// has no other. Launches that better code could serve are timed now and then, and once they add up
// to enough, that code is compiled in the background. Code lasts as long as this object.
class Variants : public std::enable_shared_from_this<Variants> {
 public:
  using Duration = std::chrono::nanoseconds;

  // Not counting generic code.
  static constexpr size_t limit = 16;

  struct Choice {
    const Code* code = nullptr;
    std::optional<Interleaving> interleaving;
    bool wants_time = false;         // The caller should time this launch and call `report_time`.
    Contest* contest = nullptr;      // One that is open to such launches.
    Contest::Entry* turn = nullptr;  // Unless null, the time goes to `report_turn` instead.
  };

  Variants(Device& device, std::shared_ptr<const Module> module, size_t kernel, VariantMode mode,
           std::shared_ptr<Buffer> variables = nullptr);

  Device& device() const { return device_; }
  VariantMode mode() const { return mode_; }
  const Module& module() const { return *module_; }
  const KernelInfo& kernel() const { return module_->kernels[kernel_]; }
  // The program's variables, if it has any.
  const std::shared_ptr<Buffer>& variables() const { return variables_; }

  // No code is generic in a kernel's fixed parameters. For a kernel that has any, this gives the
  // object for their values in an argument block, and only such objects are launched.
  const std::shared_ptr<Variants>& for_fixed_values(ByteView arguments);

  // That of the generic code, which this compiles.
  const CodeInfo& code_info() { return generic(usual_tier()).info(); }
  // These two are the same for all variants, and may compile the generic one.
  uint64_t max_group_items();
  Size3 choose_local_size(const Size3& global_size);

  // Does all compiling that `launch` has to wait for.
  void prepare(const Launch& launch);
  // The best code for a prepared launch that is about to be submitted.
  Choice choose(const Launch& launch, bool can_time = true);
  void report_time(Duration time);
  void report_turn(const Choice& choice, const Size3& global_size, Duration time);
  bool has_code() const { return has_code_; }

  // Whether a launch would likely run faster if it were submitted a little later.
  bool expects_better_code() const { return expects_better_code_.load(std::memory_order_relaxed); }

 private:
  struct Variant {
    LaunchFacts facts;
    std::unique_ptr<Contest> contest;  // It has the code.
  };

  // What generic code assumes. Nearly all launches of a shader are plain: small, with no offsets,
  // and with buffers that do not overlap. So its first code already has all that from a variant.
  // Uneven groups have code of their own, and no variants.
  enum Tier { Any, Small, Plain, AnyUneven, SmallUneven, TierCount };

  Tier usual_tier() const { return kernel().shader ? Plain : Small; }
  Tier tier_of(const Launch& launch) const;
  const Code& generic(Tier tier);
  bool has_code_for(const Launch& launch);
  void load_first_code(const Launch& launch);
  void recall();
  std::unique_ptr<Code> compile(LaunchFacts facts);
  void add_variant(const LaunchFacts& facts);
  void remember(const LaunchFacts& facts);
  void remember_compile_time();
  Digest record_key() const;
  void in_background(std::function<void(Variants&)> task);

  Digest verdict_key(const LaunchFacts& facts) const;
  std::unique_ptr<Code> load_rival(const LaunchFacts& facts, const Interleaving& way);
  std::unique_ptr<Contest> open_contest(const LaunchFacts& facts, std::unique_ptr<Code> code);

  // These need `mutex_`.
  void insert(const LaunchFacts& facts, std::unique_ptr<Contest> contest);
  const Variant* find_best(const Launch& launch) const;
  std::optional<LaunchFacts> take_facts_to_load(const Launch& launch);
  bool count_launch(const Launch& launch, const LaunchFacts& wanted);
  bool is_long_running() const;
  void compile_in_background(const LaunchFacts& facts);
  void update_expectation();
  Choice choose_among_rivals(const Variant& variant, const Size3& global_size, bool can_time);
  void advance_contest(const Variant& variant, Duration time_to_repay);

  Device& device_;
  const std::shared_ptr<const Module> module_;
  const size_t kernel_;
  const VariantMode mode_;
  std::vector<LaunchFacts::Constant> fixed_;
  const std::shared_ptr<Buffer> variables_;
  const bool checks_without_code_;

  std::mutex generic_mutex_;  // Held while compiling the first code or generic code.
  std::atomic<bool> has_code_ = false;
  std::array<std::unique_ptr<Code>, TierCount> generic_;
  std::array<std::atomic<const Code*>, TierCount> ready_generic_;  // To be read without a lock.
  std::atomic<bool> may_load_in_prepare_;
  std::atomic<bool> expects_better_code_ = false;

  std::mutex mutex_;
  std::list<std::shared_ptr<Variants>> by_fixed_values_;
  std::vector<Variant> variants_;        // By falling rank.
  std::vector<LaunchFacts> remembered_;  // Compiled by an earlier process, and not yet loaded.
  size_t attempts_ = 0;                  // Variants begun. A failure uses up all.
  bool compiling_ = false;
  std::condition_variable compiled_;
  LaunchHistory history_;
  bool could_improve_ = false;  // Of the last launch.
  Duration compile_time_{0};
  Duration recorded_compile_time_{0};
  Duration last_time_{0};                // As it was measured.
  std::optional<Duration> launch_time_;  // As it is believed.
  Duration time_spent_{0};  // In launches that could improve, since the last compile began.
  uint64_t launches_until_timing_ = 0;
  uint64_t most_items_timed_ = 0;
  Size3 last_global_size_{0, 0, 0};
  Size3 last_local_size_{};
};

}  // namespace plait::core
