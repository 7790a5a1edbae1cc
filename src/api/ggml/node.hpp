#pragma once

#include <bitset>

#include "api/ggml/tensors.hpp"
#include "ops/formula.hpp"

namespace plait::ggml {

class Device;

// A plan that is being made from nodes, and the buffers that its tensors name.
struct Translation {
  ops::Plan plan;
  const Device* device = nullptr;  // Null in a trial, whose tensors need have no memory.
  std::vector<std::shared_ptr<core::Buffer>> buffers;

  // `layout`, where `tensor` lies.
  ops::Tensor place(const abi::Tensor& tensor, ops::Tensor layout);
  ops::Tensor describe(const abi::Tensor& tensor) { return place(tensor, layout_of(tensor)); }
};

// Neither a leaf, a view nor empty.
bool does_work(const abi::Tensor& node);

// One node, as its operation reads it. Operations gain meanings in slots that were unused, so a
// node is declined if it has a parameter or a source that was not asked for.
class Node {
 public:
  // A tensor that is not in memory, since its formula becomes a part of its reader's.
  struct Inlined {
    const abi::Tensor* tensor;
    ops::Formula formula;
  };

  Node(Translation& translation, const abi::Tensor& node, std::span<const Inlined> inlined = {});

  // Both throw Misfit for a node that Plait declines.
  void translate();
  // Nothing for an operation that is not a formula of its result's shape.
  std::optional<ops::Formula> formula();

  // The rest is for operations.
  ops::Plan& plan() const { return translation_.plan; }
  const abi::Tensor& raw() const { return node_; }
  bool has_source(size_t index) const { return node_.src[index] != nullptr; }
  const abi::Tensor& raw_source(size_t index);

  ops::Tensor result() { return translation_.describe(node_); }
  ops::Tensor source(size_t index) { return translation_.describe(raw_source(index)); }
  ops::Tensor in_words(const abi::Tensor& tensor) {
    return translation_.place(tensor, layout_in_words(tensor));
  }
  // Of a source with real elements.
  ops::Formula value(size_t index);

  int32_t integer(size_t slot);
  float real(size_t slot) { return std::bit_cast<float>(integer(slot)); }

 private:
  void expect_all_understood() const;

  Translation& translation_;
  const abi::Tensor& node_;
  std::span<const Inlined> inlined_;
  std::bitset<16> slots_read_;
  std::bitset<10> sources_read_;
};

}  // namespace plait::ggml
