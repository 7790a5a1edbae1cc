#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "api/ggml/tensors.hpp"

namespace plait::ggml {

// The nodes of a graph that do work, and which of them may run as one.
//
// The graph may be a slice of a larger one, so a tensor with no reader here may have one elsewhere.
// And tensors share memory, so a node that runs early may destroy what another still needs.
class Slice {
 public:
  // Nodes that run as one, in the place of the first.
  struct Group {
    std::vector<size_t> members;
    std::vector<size_t> stored;  // The others' results never reach memory.
    // Each position is read before it is stored, so any source may lie as a result does.
    bool works_in_place = false;
  };

  explicit Slice(std::span<abi::Tensor* const> nodes);

  size_t size() const { return nodes_.size(); }
  const abi::Tensor& operator[](size_t index) const { return *nodes_[index]; }
  bool is(size_t index, std::string_view operation) const {
    return operation_of(*nodes_[index]) == operation;
  }

  // Of a node's result, or of any view of it.
  std::span<const size_t> readers(size_t index) const;
  std::optional<size_t> sole_reader(size_t index) const;

  bool allows(const Group& group) const;
  bool is_planned(size_t index) const { return is_planned_[index]; }
  void mark_planned(const Group& group);

 private:
  bool is_needed_only_by(size_t index, const Group& group) const;

  std::vector<const abi::Tensor*> nodes_;
  std::vector<bool> is_planned_;
  std::unordered_map<const abi::Tensor*, std::vector<size_t>> readers_;
  std::unordered_set<const abi::Tensor*> outputs_;
};

}  // namespace plait::ggml
