#pragma once

#include <list>

#include "api/ggml/node.hpp"

namespace plait::ggml {

// The graphs that a back end has lately computed. A graph is the same again if its tensors are the
// same objects, and no byte that describes them has changed.
class PlanCache {
 public:
  using Nodes = std::span<abi::Tensor* const>;

  // Enqueues the graph's commands, if they are here.
  bool replay(Nodes nodes);
  void add(Nodes nodes, Translation translation, std::unique_ptr<core::Graph> commands);
  // Lets go of the buffer.
  void forget(const core::Buffer& buffer);

 private:
  struct Snapshot {
    const abi::Tensor* tensor;
    std::array<std::byte, offsetof(abi::Tensor, name)> bytes;
  };
  struct Entry {
    size_t node_count;
    std::vector<Snapshot> tensors;  // The nodes, then what they lead to.
    Translation translation;        // A forgotten one still keeps its code loaded.
    std::unique_ptr<core::Graph> commands;

    const abi::Tensor* first_node() const { return node_count != 0 ? tensors[0].tensor : nullptr; }
    bool matches(Nodes nodes) const;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;  // The latest first.
};

}  // namespace plait::ggml
