#include "core/contest.hpp"

#include <algorithm>

namespace plait::core {
namespace {

using namespace std::chrono_literals;

// With fewer work-items for each compute unit, a device needs all the threads that it can get.
constexpr uint64_t fewest_items_per_unit = 512;
// Shorter launches are mostly overhead.
constexpr auto shortest_launch = 10us;
// A rival that takes this many times as long over a long launch gets no second turn.
constexpr double hopeless = 1.5;
constexpr auto long_launch = 1ms;
constexpr unsigned turns_per_round = 3;
constexpr unsigned most_turns = 5 * turns_per_round;
// A rival must be this much faster to be believed.
constexpr double margin = 1.015;

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// Where launches differ much, as the levels of a search do, a few long ones take most of the time
// and the median says nothing of them. The one slowest may be an accident.
bool is_steady(std::vector<double> paces) {
  if (paces.size() < 2) return true;
  std::ranges::sort(paces);
  return paces[paces.size() - 2] < 2 * paces.front();
}

}  // namespace

Contest::Contest(std::unique_ptr<Code> variant, const DeviceInfo& device)
    : leader_(&entries_.emplace_back(Entry{std::move(variant)})),
      uncalled_(leader_->code->info().rivals),
      is_closed_(uncalled_.empty()),
      fewest_items_(fewest_items_per_unit * device.compute_units),
      rounds_(turns_per_round) {}

bool Contest::can_run(const Entry& entry, const Size3& global_size) const {
  return !entry.way || (entry.way->divides(global_size) && 2 * volume(global_size) >= items_);
}

bool Contest::is_comparable(const Size3& global_size) const {
  const uint64_t items = volume(global_size);
  return 5 * items >= 4 * items_ && 4 * items <= 5 * items_;
}

bool Contest::is_open(const Size3& global_size) const {
  return !is_closed_ && volume(global_size) >= fewest_items_ &&
         (items_ == 0 || is_comparable(global_size));
}

const Contest::Entry& Contest::fastest(const Size3& global_size) const {
  return can_run(*leader_, global_size) ? *leader_ : entries_.front();
}

Contest::Entry* Contest::give_turn(const Size3& global_size) {
  if (!is_open(global_size)) return nullptr;
  if (items_ == 0) items_ = volume(global_size);
  std::erase_if(uncalled_, [&](const Interleaving& way) { return !way.divides(global_size); });
  if (!leader_->paces.empty()) {
    time_spent_ += Duration(static_cast<int64_t>(median(leader_->paces) * items_));
  }
  Entry* next = nullptr;
  for (Entry& entry : entries_) {
    if (entry.is_out || entry.turns >= rounds_ || !can_run(entry, global_size)) continue;
    if (next == nullptr || entry.turns < next->turns) next = &entry;
  }
  if (next != nullptr) ++next->turns;
  return next;
}

void Contest::report(Entry& entry, const Size3& global_size, Duration time) {
  entry.paces.push_back(static_cast<double>(time.count()) / volume(global_size));
  if (time >= long_launch && !leader_->paces.empty() && &entry != leader_) {
    entry.is_out |= entry.paces.back() > hopeless * std::ranges::max(leader_->paces);
  }
  const auto is_done = [&](const Entry& it) { return it.is_out || it.paces.size() >= rounds_; };
  if (std::ranges::all_of(entries_, is_done)) judge();
}

// Launches may differ in more than their size, so only a gap between all turns counts early.
void Contest::judge() {
  if (!leader_->way && median(leader_->paces) * items_ < Duration(shortest_launch).count()) {
    uncalled_.clear();
  }
  for (Entry& entry : entries_) {
    if (entry.is_out || &entry == leader_) continue;
    const bool is_far_ahead = std::ranges::max(entry.paces) < std::ranges::min(leader_->paces);
    const bool leads = median(entry.paces) * margin < median(leader_->paces) &&
                       (is_far_ahead || (is_steady(entry.paces) && is_steady(leader_->paces)));
    Entry& behind = leads ? *leader_ : entry;
    Entry& ahead = leads ? entry : *leader_;
    const bool is_clear = std::ranges::max(ahead.paces) < std::ranges::min(behind.paces);
    if (!is_clear && rounds_ < most_turns) {
      rounds_ += turns_per_round;
      return;
    }
    behind.is_out = true;
    leader_ = &ahead;
  }
}

std::optional<Interleaving> Contest::call_rival(Duration enough) {
  if (is_closed_ || awaits_rival_ || uncalled_.empty() || time_spent_ < enough) return std::nullopt;
  const Interleaving way = uncalled_.front();
  uncalled_.erase(uncalled_.begin());
  awaits_rival_ = true;
  time_spent_ = 0ns;
  return way;
}

void Contest::enter(const Interleaving& way, std::unique_ptr<Code> code) {
  awaits_rival_ = false;
  // One that no longer fits the registers would lose by far.
  if (!code || code->info().private_bytes > entries_.front().code->info().private_bytes) return;
  entries_.push_back({std::move(code), way});
  // A device's clock and a program's data change, so old times are not held against new ones.
  for (Entry& entry : entries_) {
    entry.turns -= entry.paces.size();
    entry.paces.clear();
  }
  rounds_ = turns_per_round;
}

bool Contest::is_decided() const {
  return uncalled_.empty() && !awaits_rival_ &&
         std::ranges::count(entries_, false, &Entry::is_out) == 1;
}

std::optional<Contest::Verdict> Contest::take_verdict() {
  if (is_closed_ || !is_decided()) return std::nullopt;
  is_closed_ = true;
  return Verdict{leader_->way.value_or(Interleaving{}), items_};
}

void Contest::adopt(const Verdict& verdict, std::unique_ptr<Code> code) {
  is_closed_ = true;
  items_ = verdict.items;
  if (code) leader_ = &entries_.emplace_back(Entry{std::move(code), verdict.winner});
}

}  // namespace plait::core
