#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace plait::core {

struct Range {
  uint64_t offset = 0;
  uint64_t size = 0;

  uint64_t end() const { return offset + size; }
  bool overlaps(const Range& other) const { return offset < other.end() && other.offset < end(); }
};

// A set of places that can hold a copy of a buffer, one bit for each.
using Sites = uint64_t;

// Which sites hold the current contents of each byte of a buffer.
class Residency {
 public:
  Residency(uint64_t size, Sites sites) : spans_{{size, sites}} {}

  // The sites of every byte, or none if bytes differ in that.
  Sites uniform_sites() const { return spans_.size() == 1 ? spans_.front().sites : 0; }

  // Calls `change(Range, Sites&)` for each piece of `range` whose bytes have the same sites.
  template <typename Change>
  void update(const Range& range, Change change) {
    const size_t first = split_at(range.offset);
    const size_t last = split_at(range.end());
    for (size_t i = first; i < last; ++i) {
      change(Range{start_of(i), spans_[i].end - start_of(i)}, spans_[i].sites);
    }
    // Of neighbours with the same sites, the last one knows where they end.
    const auto kept = std::unique(spans_.rbegin(), spans_.rend(),
                                  [](const Span& a, const Span& b) { return a.sites == b.sites; });
    spans_.erase(spans_.begin(), kept.base());
  }

 private:
  struct Span {
    uint64_t end;
    Sites sites;
  };

  uint64_t start_of(size_t index) const { return index == 0 ? 0 : spans_[index - 1].end; }

  // Returns the number of spans before `offset`.
  size_t split_at(uint64_t offset) {
    const auto span = std::ranges::upper_bound(spans_, offset, {}, &Span::end);
    const size_t index = span - spans_.begin();
    if (start_of(index) == offset) return index;
    spans_.insert(span, Span{offset, span->sites});
    return index + 1;
  }

  std::vector<Span> spans_;
};

}  // namespace plait::core
