// A large transfer may run beside earlier commands of its queue that cannot tell. It still
// completes in its place, so a program sees only that it took less time.
#pragma once

#include <list>

#include "core/job.hpp"

namespace plait::core {

bool is_large_transfer(const Job& job);

// For such a transfer, the last of `running`: the tick that it must follow, if it may then pass a
// kernel.
std::optional<Tick> earliest_start(const std::list<Job>& running);

}  // namespace plait::core
