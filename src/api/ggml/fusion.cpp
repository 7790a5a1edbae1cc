#include "api/ggml/fusion.hpp"

#include "api/ggml/operations/operations.hpp"
#include "ops/views.hpp"

namespace plait::ggml {
namespace {

using Group = Slice::Group;

constexpr size_t longest_chain = 8;
constexpr size_t most_products = 4;
constexpr ptrdiff_t farthest_product = 48;  // In nodes.

bool is_f32(const abi::Tensor& tensor) {
  return type_of(tensor) == ops::Type::F32;
}

bool is_product_of_weights(const abi::Tensor& node) {
  const std::string_view operation = operation_of(node);
  return (operation == "MUL_MAT" || operation == "MUL_MAT_ID") && is_weight(*node.src[0]) &&
         operation_of(*node.src[0]) == "NONE";
}

bool share_input(const abi::Tensor& a, const abi::Tensor& b) {
  return a.op == b.op && a.op_params == b.op_params && a.src[1] == b.src[1] &&
         a.src[2] == b.src[2] && is_product_of_weights(b);
}

class Fuser {
 public:
  Fuser(Translation& translation, Slice& slice) : translation_(translation), slice_(slice) {}

  // Formulas, each of which only the next one reads.
  bool fuse_chain(size_t first) {
    Group group{{first}, {}, true};
    while (group.members.size() < longest_chain) {
      const abi::Tensor& last = slice_[group.members.back()];
      const std::optional<size_t> next = slice_.sole_reader(group.members.back());
      if (!next || !is_f32(last) || slice_[*next].ne != last.ne || !is_formula(last) ||
          !is_formula(slice_[*next])) {
        break;
      }
      group.members.push_back(*next);
    }
    for (; group.members.size() > 1; group.members.pop_back()) {
      group.stored = {group.members.back()};
      const bool fits = attempt(group, [&] {
        std::vector<Node::Inlined> inlined;
        for (const size_t member : group.members) {
          const ops::Formula formula = *Node(translation_, slice_[member], inlined).formula();
          inlined.push_back({&slice_[member], formula});
        }
        evaluate(translation_.plan, inlined.back().formula, describe(group.members.back()));
      });
      if (fits) return true;
    }
    return false;
  }

  // Keys are rotated straight into their cache.
  bool fuse_rotation(size_t first) {
    const std::optional<size_t> next = slice_.sole_reader(first);
    if (!slice_.is(first, "ROPE") || !next || !slice_.is(*next, "SET_ROWS")) return false;
    const abi::Tensor& rope = slice_[first];
    const abi::Tensor& rows = *slice_[*next].src[0];
    const std::array<int64_t, 4> flat{rope.ne[0] * rope.ne[1], rope.ne[2], 1, 1};
    if (!is_f32(rope) || rope.ne[3] != 1 || rows.data != rope.data || rows.ne != flat ||
        !is_packed(layout_of(rows)) || !is_packed(layout_of(rope))) {
      return false;
    }
    return attempt({{first, *next}, {*next}}, [&] {
      Node node(translation_, rope);
      ops::Rotation rotation = rotation_of(node, 1);
      const ops::Tensor cache = with_fixed_columns(describe(*next));
      rotation.result = split(arranged(cache, {0, 2, 3}), 2, rope.ne[0]);
      rotation.places = arranged(translation_.describe(*slice_[*next].src[1]), {3});
      rotate(translation_.plan, rotation);
    });
  }

  // Products with one input, from the norm before them to the gate or sum after each.
  bool fuse_products(size_t first) {
    std::vector<size_t> products;
    std::vector<size_t> norm;
    if (is_product_of_weights(slice_[first])) {
      for (size_t it = first; it < slice_.size() && products.size() < most_products &&
                              share_input(slice_[first], slice_[it]);) {
        products.push_back(it++);
      }
    } else if (const std::optional<size_t> scaled = scaling_of_norm(first)) {
      norm = {first, *scaled};
      const std::span<const size_t> readers = slice_.readers(*scaled);
      products.assign(readers.begin(), readers.end());
      const auto takes_it = [&](size_t it) {
        return share_input(slice_[products[0]], slice_[it]) &&
               slice_[it].src[1] == &slice_[*scaled];
      };
      if (products.size() > most_products || !std::ranges::all_of(products, takes_it)) return false;
    }
    return !products.empty() &&
           (attempt_products(norm, products, true) || attempt_products(norm, products, false));
  }

 private:
  ops::Tensor describe(size_t index) { return translation_.describe(slice_[index]); }

  bool attempt(const Group& group, const std::function<void()>& add_to_plan) {
    if (!slice_.allows(group)) return false;
    const size_t steps = translation_.plan.size();
    try {
      add_to_plan();
    } catch (const ops::Misfit&) {
      translation_.plan.truncate(steps);
      return false;
    }
    slice_.mark_planned(group);
    return true;
  }

  // The MUL by one row of factors that follows an RMS_NORM.
  std::optional<size_t> scaling_of_norm(size_t index) const {
    const std::optional<size_t> next = slice_.sole_reader(index);
    if (!slice_.is(index, "RMS_NORM") || !next || !slice_.is(*next, "MUL")) return std::nullopt;
    const abi::Tensor& norm = slice_[index];
    const abi::Tensor& scaled = slice_[*next];
    const std::array<int64_t, 4> row{norm.ne[0], 1, 1, 1};
    const bool fits = is_f32(norm) && scaled.src[0] == &norm && scaled.src[1]->ne == row &&
                      &root_of(*scaled.src[1]) != &norm;
    return fits ? next : std::nullopt;
  }

  bool add_addend(ops::WeightProduct::Output& output, const abi::Tensor& product, size_t next) {
    const abi::Tensor& sum = slice_[next];
    if (!slice_.is(next, "ADD") || !is_f32(sum) || sum.ne != product.ne ||
        std::ranges::count(sum.src, &product) != 1) {
      return false;
    }
    ops::Tensor addend = translation_.describe(*sum.src[sum.src[0] == &product ? 1 : 0]);
    for (size_t axis = 0; axis < addend.rank(); ++axis) {
      ops::Dimension& it = addend.dimensions[axis];
      if (it.size.value == 1) it = {output.result.dimensions[axis].size, 0};
    }
    if (addend.shape() != output.result.shape()) return false;
    output.addend = with_fixed_columns(addend);
    return true;
  }

  void add_gate(ops::WeightProduct::Output& output, size_t gate) {
    output.gate = {with_fixed_layout(translation_.describe(*slice_[gate].src[0]->src[0])),
                   slice_.is(gate, "SWIGLU") ? ops::GateFunction::Silu : ops::GateFunction::Gelu};
  }

  bool is_gate(size_t index) const {
    const abi::Tensor& node = slice_[index];
    return (slice_.is(index, "SWIGLU") || slice_.is(index, "GEGLU")) && node.src[1] != nullptr &&
           node.src[0] != node.src[1] && is_product_of_weights(*node.src[0]) &&
           share_input(*node.src[0], *node.src[1]);
  }

  bool attempt_products(const std::vector<size_t>& norm, const std::vector<size_t>& products,
                        bool takes_followers) {
    const auto is_member = [&](const abi::Tensor* tensor) {
      const auto is_its_root = [&](size_t it) { return &slice_[it] == &root_of(*tensor); };
      return tensor != nullptr &&
             (std::ranges::any_of(products, is_its_root) || std::ranges::any_of(norm, is_its_root));
    };
    Group group{norm};
    ops::WeightProduct whole;
    std::vector<ops::WeightProduct::Output> outputs;
    for (const size_t product : products) {
      group.members.push_back(product);
      Node node(translation_, slice_[product]);
      whole = product_of(node);
      size_t stored = product;
      if (const auto next = slice_.sole_reader(product); next && takes_followers) {
        const abi::Tensor& follower = slice_[*next];
        const auto members_read = std::ranges::count_if(follower.src, is_member);
        ops::WeightProduct::Output& output = whole.outputs.front();
        if (members_read == 2 && is_gate(*next)) {
          if (follower.src[0] == &slice_[product]) continue;
          add_gate(output, *next);
          stored = *next;
        } else if (members_read == 1 && add_addend(output, slice_[product], *next)) {
          stored = *next;
        }
        output.result = with_fixed_columns(describe(stored));
      }
      if (stored != product) group.members.push_back(stored);
      group.stored.push_back(stored);
      outputs.push_back(whole.outputs.front());
    }
    whole.outputs = std::move(outputs);
    if (!norm.empty()) {
      const abi::Tensor& rms = slice_[norm[0]];
      whole.input = with_fixed_columns(translation_.describe(*rms.src[0]));
      whole.norm = {with_fixed_layout(translation_.describe(*slice_[norm[1]].src[1])),
                    std::bit_cast<float>(rms.op_params[0])};
    }
    return group.members.size() > 1 &&
           attempt(group, [&] { multiply_weights(translation_.plan, whole); });
  }

  Translation& translation_;
  Slice& slice_;
};

}  // namespace

bool fuse(Translation& translation, Slice& slice, size_t first) {
  Fuser fuser(translation, slice);
  return fuser.fuse_products(first) || fuser.fuse_rotation(first) || fuser.fuse_chain(first);
}

void gather_products(std::span<abi::Tensor*> nodes) {
  for (auto node = nodes.begin(); node != nodes.end(); ++node) {
    if (!is_product_of_weights(**node)) continue;
    const auto end = node + std::min(farthest_product, nodes.end() - node);
    const auto found = std::find_if(node + 1, end, [&](const abi::Tensor* it) {
      // A node that works in place may change the input or the weights.
      const bool is_in_the_way =
          it->view_src != nullptr && does_work(*it) &&
          (is_weight(*it) || std::ranges::any_of((*node)->src, [&](const abi::Tensor* source) {
             return source != nullptr && &root_of(*source) == it->view_src;
           }));
      return is_in_the_way || share_input(**node, *it);
    });
    if (found != end && share_input(**node, **found)) std::rotate(node + 1, found, found + 1);
  }
}

}  // namespace plait::ggml
