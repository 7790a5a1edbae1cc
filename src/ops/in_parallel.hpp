#pragma once

#include <future>
#include <vector>

#include "backend/common/host_machine.hpp"

namespace plait::ops {

// For work on the host that takes far longer than starting a thread.
void for_each_in_parallel(size_t count, const std::invocable<size_t> auto& visit) {
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) visit(index);
  };
  std::vector<std::future<void>> helpers;
  const size_t threads = std::min<size_t>(count, backend::HostMachine::get().usable_cores);
  while (helpers.size() + 1 < threads) helpers.push_back(std::async(work));
  work();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace plait::ops
