#include "api/ggml/slice.hpp"

#include "api/ggml/node.hpp"

namespace plait::ggml {
namespace {

bool contains(std::span<const size_t> indices, size_t index) {
  return std::ranges::count(indices, index) != 0;
}

bool reads_memory_of(const abi::Tensor& node, const abi::Tensor& tensor) {
  return std::ranges::any_of(
      node.src, [&](const abi::Tensor* it) { return it != nullptr && overlap(*it, tensor); });
}

}  // namespace

Slice::Slice(std::span<abi::Tensor* const> nodes) {
  for (const abi::Tensor* node : nodes) {
    if ((node->flags & abi::Tensor::output_flag) != 0) outputs_.insert(&root_of(*node));
    if ((node->flags & abi::Tensor::compute_flag) == 0 || !does_work(*node)) continue;
    for (const abi::Tensor* source : node->src) {
      if (source == nullptr) continue;
      std::vector<size_t>& readers = readers_[&root_of(*source)];
      if (readers.empty() || readers.back() != size()) readers.push_back(size());
    }
    nodes_.push_back(node);
  }
  is_planned_.resize(size());
}

std::span<const size_t> Slice::readers(size_t index) const {
  const auto found = readers_.find(nodes_[index]);
  return found != readers_.end() ? std::span(found->second) : std::span<const size_t>();
}

std::optional<size_t> Slice::sole_reader(size_t index) const {
  const std::span<const size_t> all = readers(index);
  return all.size() == 1 && all[0] > index ? std::optional(all[0]) : std::nullopt;
}

// Nothing outside the slice can need a result whose memory a later node takes for its own.
bool Slice::is_needed_only_by(size_t index, const Group& group) const {
  const abi::Tensor& node = *nodes_[index];
  return node.view_src == nullptr && !outputs_.contains(&node) &&
         std::ranges::all_of(readers(index),
                             [&](size_t it) { return contains(group.members, it); }) &&
         std::any_of(nodes_.begin() + index + 1, nodes_.end(), [&](const abi::Tensor* later) {
           return overlap(node, *later) && (&root_of(*later) != &node || lie_alike(node, *later));
         });
}

bool Slice::allows(const Group& group) const {
  const auto is_made_here = [&](const abi::Tensor& tensor) {
    return std::ranges::any_of(group.members, [&](size_t it) {
      return nodes_[it] == &root_of(tensor) && !contains(group.stored, it);
    });
  };
  for (const size_t member : group.members) {
    const abi::Tensor& node = *nodes_[member];
    const bool is_stored = contains(group.stored, member);
    if (is_planned_[member] || (!is_stored && !is_needed_only_by(member, group))) return false;

    std::vector<const abi::Tensor*> sources;
    std::ranges::copy_if(node.src, std::back_inserter(sources), [&](const abi::Tensor* it) {
      return it != nullptr && !is_made_here(*it);
    });
    for (const size_t stored : group.stored) {
      const abi::Tensor& result = *nodes_[stored];
      if (is_stored && stored != member && overlap(node, result)) return false;
      for (const abi::Tensor* source : sources) {
        const bool may_share = group.works_in_place || stored == member;
        if (overlap(*source, result) && !(may_share && lie_alike(*source, result))) return false;
      }
    }
    for (size_t passed = group.members.front() + 1; passed < member; ++passed) {
      if (is_planned_[passed] || contains(group.members, passed)) continue;
      const abi::Tensor& other = *nodes_[passed];
      if (is_stored && (overlap(node, other) || reads_memory_of(other, node))) return false;
      if (std::ranges::any_of(sources, [&](const abi::Tensor* it) { return overlap(*it, other); }))
        return false;
    }
  }
  return true;
}

void Slice::mark_planned(const Group& group) {
  for (const size_t member : group.members) is_planned_[member] = true;
}

}  // namespace plait::ggml
