// The part of Variants that holds a contest for each variant with rivals.
#include "base/log.hpp"
#include "core/service_thread.hpp"
#include "core/variants.hpp"

namespace plait::core {
namespace {

std::string describe(const std::optional<Interleaving>& way) {
  if (!way) return "one work-item a thread";
  return fmt::format("{} work-items a thread, {} apart along {}", way->items, way->run,
                     "xyz"[way->axis]);
}

}  // namespace

Digest Variants::verdict_key(const LaunchFacts& facts) const {
  return record_key().with("verdict").with(facts.digest());
}

std::unique_ptr<Code> Variants::load_rival(const LaunchFacts& facts, const Interleaving& way) try {
  LaunchFacts of_threads = facts.for_threads(way);
  const uint64_t threads = volume(of_threads.local_size.value());
  std::unique_ptr<Code> code = compile(std::move(of_threads));
  return !way.keeps_groups || threads <= code->info().max_group_items ? std::move(code) : nullptr;
} catch (const std::exception& error) {
  log(LogLevel::Detail, "The kernel '{}' is not tried with {}: {}", kernel().name, describe(way),
      error.what());
  return nullptr;
}

std::unique_ptr<Contest> Variants::open_contest(const LaunchFacts& facts,
                                                std::unique_ptr<Code> code) {
  const bool has_rivals = mode_ == VariantMode::Auto && !code->info().rivals.empty();
  auto contest = std::make_unique<Contest>(std::move(code), device_.info());
  Contest::Verdict verdict;
  if (has_rivals) {
    const std::optional<Bytes> known = DiskCache::shared().find(verdict_key(facts));
    if (!known) return contest;
    std::ranges::copy(*known, std::as_writable_bytes(std::span(&verdict, 1)).begin());
  }
  contest->adopt(verdict, verdict.winner.items > 1 ? load_rival(facts, verdict.winner) : nullptr);
  return contest;
}

Variants::Choice Variants::choose_among_rivals(const Variant& variant, const Size3& global_size,
                                               bool can_time) {
  Contest& contest = *variant.contest;
  Contest::Entry* turn = can_time ? contest.give_turn(global_size) : nullptr;
  const Contest::Entry& entry = turn != nullptr ? *turn : contest.fastest(global_size);
  return {.code = entry.code.get(),
          .interleaving = entry.way,
          .wants_time = turn != nullptr,
          .contest = contest.is_open(global_size) ? &contest : nullptr,
          .turn = turn};
}

void Variants::advance_contest(const Variant& variant, Duration time_to_repay) {
  Contest& contest = *variant.contest;
  if (const std::optional<Interleaving> way = contest.call_rival(time_to_repay)) {
    in_background([&contest, facts = variant.facts, way](Variants& self) {
      std::unique_ptr<Code> code = self.load_rival(facts, *way);
      const std::scoped_lock lock(self.mutex_);
      contest.enter(*way, std::move(code));
    });
  } else if (const std::optional<Contest::Verdict> verdict = contest.take_verdict()) {
    in_background([key = verdict_key(variant.facts), verdict](Variants& /*self*/) {
      DiskCache::shared().store(key, std::as_bytes(std::span(&*verdict, 1)));
    });
  }
}

void Variants::report_turn(const Choice& choice, const Size3& global_size, Duration time) {
  log(LogLevel::Detail, "The kernel '{}' took {:.1f} us with {}.", kernel().name,
      std::chrono::duration<double, std::micro>(time).count(), describe(choice.interleaving));
  const std::scoped_lock lock(mutex_);
  choice.contest->report(*choice.turn, global_size, time);
}

}  // namespace plait::core
