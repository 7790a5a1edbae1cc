#pragma once

#include <list>

#include "device/device.hpp"

namespace plait::core {

// Finds the fastest of a variant and its rivals by giving them turns at the program's own launches.
// They all give the same bits, so a wrong choice costs only time. Its owner serializes all calls.
class Contest {
 public:
  using Duration = std::chrono::nanoseconds;

  struct Entry {
    std::unique_ptr<Code> code;
    std::optional<Interleaving> way;  // The variant itself has none.
    unsigned turns = 0;
    std::vector<double> paces;  // Of the turns that have ended, in nanoseconds a work-item.
    bool is_out = false;
  };

  // The result, which a later process can start from.
  struct Verdict {
    Interleaving winner;  // Of one item if the variant itself has won.
    uint64_t items = 0;   // In the launches that were timed.
  };

  Contest(std::unique_ptr<Code> variant, const DeviceInfo& device);

  const Entry& fastest(const Size3& global_size) const;
  // Null, or the entry that a launch is to run, time and report.
  Entry* give_turn(const Size3& global_size);
  void report(Entry& entry, const Size3& global_size, Duration time);

  // The next rival to compile and `enter`, once the launches so far have taken `enough`.
  std::optional<Interleaving> call_rival(Duration enough);
  // Takes null for one that could not be compiled.
  void enter(const Interleaving& way, std::unique_ptr<Code> code);

  // Whether timing launches of this size could change the choice.
  bool is_open(const Size3& global_size) const;
  // Gives it once, when there is one.
  std::optional<Verdict> take_verdict();
  // `code` is the winner's, unless that is the variant itself.
  void adopt(const Verdict& verdict, std::unique_ptr<Code> code);

 private:
  bool can_run(const Entry& entry, const Size3& global_size) const;
  bool is_comparable(const Size3& global_size) const;
  void judge();
  bool is_decided() const;

  std::list<Entry> entries_;  // The variant first. Code stays, since launches may still use it.
  Entry* leader_;
  std::vector<Interleaving> uncalled_;
  bool awaits_rival_ = false;
  bool is_closed_ = false;
  const uint64_t fewest_items_;
  uint64_t items_ = 0;
  unsigned rounds_;  // The turns that each entry may have had by now.
  Duration time_spent_{0};
};

}  // namespace plait::core
