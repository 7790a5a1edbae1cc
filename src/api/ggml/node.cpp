#include "api/ggml/node.hpp"

#include "api/ggml/buffer.hpp"
#include "api/ggml/device.hpp"
#include "api/ggml/operations/operations.hpp"

namespace plait::ggml {
namespace {

using enum ops::Misfit::Aspect;

const Operation& operation_for(const abi::Tensor& node) {
  static const auto& by_name = *new auto([] {
    std::unordered_map<std::string_view, Operation> all;
    for (const Operations family :
         {element_operations(), row_operations(), copy_operations(), product_operations(),
          recurrent_operations(), resampling_operations(), deepseek_operations(),
          rotation_operations(), window_operations()}) {
      for (const Operation& operation : family) all.emplace(operation.name, operation);
    }
    return all;
  }());
  const auto found = by_name.find(operation_of(node));
  ops::expect(found != by_name.end(), Attribute, "Plait does not have this operation.");
  return found->second;
}

void expect_real(const ops::Tensor& tensor) {
  ops::expect(tensor.type == ops::Type::F32 || tensor.type == ops::Type::F16 ||
                  tensor.type == ops::Type::BF16,
              Type, "It takes F32, F16 and BF16, but not {}.", name_of(tensor.type));
}

}  // namespace

ops::Tensor Translation::place(const abi::Tensor& tensor, ops::Tensor layout) {
  if (device == nullptr) {
    layout.buffer = buffers.size();
    layout.offset = {static_cast<int64_t>(tensor.view_offs), true};
    buffers.emplace_back();
    return layout;
  }
  Buffer* buffer = buffer_of(tensor);
  if (buffer == nullptr || &buffer->device() != device) {
    fail(ErrorKind::InvalidArgument, "The tensor '{}' is not in a buffer of {}.",
         tensor.name.data(), device->name());
  }
  layout.buffer = std::ranges::find(buffers, buffer->memory()) - buffers.begin();
  if (layout.buffer == buffers.size()) buffers.push_back(buffer->memory());
  layout.offset = {tensor.data - buffer->base(), true};
  layout.is_in_panels = is_quantized(layout.type) && buffer->is_in_panels(root_of(tensor));
  return layout;
}

bool does_work(const abi::Tensor& node) {
  static constexpr std::array<std::string_view, 5> views{"NONE", "VIEW", "RESHAPE", "PERMUTE",
                                                         "TRANSPOSE"};
  const std::string_view operation = operation_of(node);
  // Its result is a view of the whole destination.
  if (operation == "SET_ROWS" && is_empty(*node.src[0])) return false;
  return !is_empty(node) && std::ranges::count(views, operation) == 0;
}

bool is_formula(const abi::Tensor& node) {
  return std::holds_alternative<Operation::Spell>(operation_for(node).way);
}

Node::Node(Translation& translation, const abi::Tensor& node, std::span<const Inlined> inlined)
    : translation_(translation), node_(node), inlined_(inlined) {
  // The first slot of UNARY and GLU chooses the function.
  slots_read_[0] = operation_of(node) != host().ggml_op_name(node.op);
}

void Node::translate() {
  if (const std::optional<ops::Formula> value = formula())
    return evaluate(plan(), *value, result());
  std::get<Operation::Translate>(operation_for(node_).way)(*this);
  expect_all_understood();
}

std::optional<ops::Formula> Node::formula() {
  const auto* spell = std::get_if<Operation::Spell>(&operation_for(node_).way);
  if (spell == nullptr) return std::nullopt;
  expect_real(layout_of(node_));
  ops::Formula value = (*spell)(*this);
  expect_all_understood();
  return value;
}

const abi::Tensor& Node::raw_source(size_t index) {
  const abi::Tensor* source = node_.src[index];
  ops::expect(source != nullptr && !is_empty(*source), Shape, "Source {} is missing or empty.",
              index);
  ops::expect(std::ranges::count(inlined_, &root_of(*source), &Inlined::tensor) == 0, Layout,
              "Source {} is needed in memory.", index);
  sources_read_.set(index);
  return *source;
}

ops::Formula Node::value(size_t index) {
  const auto found = std::ranges::find(inlined_, node_.src[index], &Inlined::tensor);
  sources_read_.set(index);
  if (found != inlined_.end()) return found->formula;
  const ops::Tensor tensor = source(index);
  expect_real(tensor);
  return tensor;
}

int32_t Node::integer(size_t slot) {
  slots_read_.set(slot);
  return node_.op_params[slot];
}

void Node::expect_all_understood() const {
  for (size_t slot = 0; slot < slots_read_.size(); ++slot) {
    ops::expect(slots_read_[slot] || node_.op_params[slot] == 0, Attribute,
                "Plait does not know what its parameter {} means.", slot);
  }
  for (size_t index = 0; index < sources_read_.size(); ++index) {
    ops::expect(sources_read_[index] || !has_source(index) || is_empty(*node_.src[index]),
                Attribute, "Plait does not know what its source {} means.", index);
  }
}

}  // namespace plait::ggml
