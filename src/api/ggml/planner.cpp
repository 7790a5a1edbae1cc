#include "api/ggml/planner.hpp"

#include "api/ggml/buffer.hpp"
#include "api/ggml/device.hpp"
#include "api/ggml/fusion.hpp"
#include "base/log.hpp"
#include "ops/panels.hpp"

namespace plait::ggml {
namespace {

// Whether it is all of its root, or rows of it that start with a panel.
bool keeps_panels_whole(const abi::Tensor& tensor) {
  const abi::Tensor& root = root_of(tensor);
  return tensor.type == root.type && tensor.ne[0] == root.ne[0] &&
         tensor.view_offs % (ops::panel_height * root.nb[1]) == 0 &&
         can_lie_in_panels(layout_of(tensor));
}

// Settles how weights lie before any kernel counts on it.
void arrange_weights(const Slice& slice) {
  std::vector<std::pair<Buffer*, const abi::Tensor*>> suit_panels;
  for (size_t index = 0; index < slice.size(); ++index) {
    const bool reads_panels =
        slice.is(index, "MUL_MAT") || slice.is(index, "MUL_MAT_ID") || slice.is(index, "GET_ROWS");
    if (Buffer* buffer = buffer_of(slice[index])) buffer->keep_in_rows(slice[index]);
    for (abi::Tensor* const& source : slice[index].src) {
      Buffer* buffer = source != nullptr ? buffer_of(*source) : nullptr;
      if (buffer == nullptr) continue;
      if (reads_panels && &source == slice[index].src.data() && keeps_panels_whole(*source)) {
        suit_panels.emplace_back(buffer, &root_of(*source));
      } else {
        buffer->keep_in_rows(*source);
      }
    }
  }
  for (const auto [buffer, tensor] : suit_panels) buffer->prefer_panels(*tensor);
}

}  // namespace

Translation plan_graph(Device& device, std::span<abi::Tensor* const> nodes) {
  Slice slice(nodes);
  for (size_t index = 0; index < slice.size(); ++index) {
    if (device.supports(slice[index])) continue;
    fail(ErrorKind::Unsupported, "It declines the {} that makes '{}'.", operation_of(slice[index]),
         slice[index].name.data());
  }
  arrange_weights(slice);
  Translation translation{ops::Plan(device.hardware(), ops::Plan::Compiling::OnRequest), &device};
  for (size_t index = 0; index < slice.size(); ++index) {
    if (slice.is_planned(index)) continue;
    translation.plan.recycle_scratch();
    if (!fuse(translation, slice, index)) Node(translation, slice[index]).translate();
  }
  translation.plan.compile(translation.buffers);
  log(LogLevel::Detail, "{} planned {} operations as {} launches.", device.name(), slice.size(),
      translation.plan.size());
  return translation;
}

}  // namespace plait::ggml
