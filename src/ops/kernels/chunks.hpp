// Shares out `p.planes` matrices of `p.rows` by `p.columns` among the threads, in chunks of `lanes`
// columns. Each thread gets `chunks_per_thread`.
#pragma once

#include "tensors.hpp"

// Calls `consume(place, produce(place, count), count)` for each of this thread's chunks.
void for_each_chunk(const Arguments& p, auto produce, auto consume) {
  const Index per_row = divide_up(p.columns, lanes);
  const Index total = per_row * p.rows * p.planes;
  const Index first = group_id() * (threads * chunks_per_thread) + thread_id();
  const auto place = [&](Index line, Index chunk) {
    return Place{quotient(line, p.rows), modulo(line, p.rows), chunk * lanes};
  };
  if constexpr (threads == 1) {
    const auto visit = [&](Place at, int count) { consume(at, produce(at, count), count); };
    Index left = min(total - first, chunks_per_thread);
    Index chunk = modulo(first, per_row);
    for (Index line = quotient(first, per_row); left > 0; ++line, chunk = 0) {
      const Index end = min(per_row, chunk + left);
      left -= end - chunk;
      for (; chunk < min(end, p.columns / lanes); ++chunk) visit(place(line, chunk), lanes);
      if (p.columns % lanes != 0 && chunk < end) visit(place(line, chunk), p.columns % lanes);
    }
  } else {
    // All loads are under way before the first store.
    decltype(produce(Place(), lanes)) produced[chunks_per_thread];
    const auto for_each = [&](auto visit) {
      UNROLLED(turn, chunks_per_thread) {
        const Index chunk = first + turn * threads;
        const Place at = place(quotient(chunk, per_row), modulo(chunk, per_row));
        if (chunk < total) visit(turn, at, count_before<lanes>(p.columns, at.column, lanes));
      }
    };
    for_each([&](int turn, Place at, int count) { produced[turn] = produce(at, count); });
    for_each([&](int turn, Place at, int count) { consume(at, produced[turn], count); });
  }
}

void for_each_chunk(const Arguments& p, auto visit) {
  for_each_chunk(
      p, [](Place, int) { return 0; }, [&](Place at, int, int count) { visit(at, count); });
}
