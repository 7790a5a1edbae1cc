#include "backend/vulkan/hazards.hpp"

#include <algorithm>

namespace plait::backend::vulkan {
namespace {

// So that the search stays short.
constexpr size_t most_uses = 256;

bool conflict(const Hazards::Use& a, const Hazards::Use& b) {
  return (a.writes || b.writes) &&
         (a.memory == b.memory || a.memory == nullptr || b.memory == nullptr);
}

}  // namespace

bool Hazards::add(std::span<const Use> uses) {
  const bool needs_barrier =
      since_barrier_.size() > most_uses ||
      std::ranges::find_first_of(uses, since_barrier_, conflict) != uses.end();
  if (needs_barrier) since_barrier_.clear();
  since_barrier_.insert(since_barrier_.end(), uses.begin(), uses.end());
  return needs_barrier;
}

}  // namespace plait::backend::vulkan
