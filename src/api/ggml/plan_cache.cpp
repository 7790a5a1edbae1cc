#include "api/ggml/plan_cache.hpp"

#include <cstring>
#include <unordered_set>

namespace plait::ggml {
namespace {

// Graphs that start with the same node are versions of one, such as for other counts of tokens. A
// model that is split among back ends has hundreds of slices, which must all stay.
constexpr int most_versions = 8;
constexpr size_t most_entries = 2048;
constexpr size_t most_tensors = 100'000;

}  // namespace

// A tensor is read only once an earlier, unchanged one has shown that it still exists.
bool PlanCache::Entry::matches(Nodes nodes) const {
  if (!commands || nodes.size() != node_count) return false;
  for (size_t index = 0; index < tensors.size(); ++index) {
    const auto& [tensor, bytes] = tensors[index];
    if (index < node_count && nodes[index] != tensor) return false;
    if (std::memcmp(static_cast<const void*>(tensor), bytes.data(), bytes.size()) != 0)
      return false;
  }
  return true;
}

bool PlanCache::replay(Nodes nodes) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& entry) { return entry.matches(nodes); });
  if (found == entries_.end()) return false;
  entries_.splice(entries_.begin(), entries_, found);
  found->commands->run();
  return true;
}

void PlanCache::add(Nodes nodes, Translation translation, std::unique_ptr<core::Graph> commands) {
  std::vector<Snapshot> tensors;
  const auto take = [&](const abi::Tensor* tensor) {
    Snapshot& snapshot = tensors.emplace_back(Snapshot{tensor});
    std::memcpy(snapshot.bytes.data(), tensor, snapshot.bytes.size());
  };
  std::ranges::for_each(nodes, take);
  std::unordered_set<const abi::Tensor*> seen(nodes.begin(), nodes.end());
  const auto take_with_root = [&](const abi::Tensor* tensor) {
    for (; tensor != nullptr; tensor = tensor->view_src) {
      if (seen.insert(tensor).second) take(tensor);
    }
  };
  for (const abi::Tensor* node : nodes) {
    take_with_root(node);
    std::ranges::for_each(node->src, take_with_root);
  }

  const std::scoped_lock lock(mutex_);
  entries_.push_front(
      {nodes.size(), std::move(tensors), std::move(translation), std::move(commands)});
  const abi::Tensor* const start = entries_.front().first_node();
  int versions = 0;
  size_t kept_entries = 0;
  size_t kept_tensors = 0;
  entries_.remove_if([&](const Entry& entry) {
    if (entry.first_node() == start && ++versions > most_versions) return true;
    return ++kept_entries > most_entries ||
           std::exchange(kept_tensors, kept_tensors + entry.tensors.size()) > most_tensors;
  });
}

void PlanCache::forget(const core::Buffer& buffer) {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) {
    auto& buffers = entry.translation.buffers;
    if (std::ranges::none_of(buffers, [&](const auto& it) { return it.get() == &buffer; }))
      continue;
    buffers.clear();
    entry.commands.reset();
  }
}

}  // namespace plait::ggml
