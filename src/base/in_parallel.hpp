#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace plait {

// For work on the host that takes far longer than starting a thread.
void for_each_in_parallel(size_t count, size_t threads, const std::invocable<size_t> auto& visit) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) visit(index);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(count, threads)) helpers.push_back(std::async(work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace plait
