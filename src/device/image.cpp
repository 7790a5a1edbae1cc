#include "device/image.hpp"

#include <algorithm>
#include <vector>

namespace plait {
namespace {

using Meaning = TexelLayout::Meaning;

constexpr int absent = -1;

struct Coding {
  ChannelCoding name;
  Meaning meaning;
  uint32_t bits;
};

constexpr auto codings = std::to_array<Coding>({
    {ChannelCoding::Unorm8, Meaning::Unorm, 8},
    {ChannelCoding::Unorm16, Meaning::Unorm, 16},
    {ChannelCoding::Snorm8, Meaning::Snorm, 8},
    {ChannelCoding::Snorm16, Meaning::Snorm, 16},
    {ChannelCoding::Int8, Meaning::Signed, 8},
    {ChannelCoding::Int16, Meaning::Signed, 16},
    {ChannelCoding::Int32, Meaning::Signed, 32},
    {ChannelCoding::Uint8, Meaning::Unsigned, 8},
    {ChannelCoding::Uint16, Meaning::Unsigned, 16},
    {ChannelCoding::Uint32, Meaning::Unsigned, 32},
    {ChannelCoding::Half, Meaning::Float, 16},
    {ChannelCoding::Float, Meaning::Float, 32},
});

struct Order {
  ChannelOrder name;
  std::array<int, 4> channels;  // That hold red, green, blue and alpha.
  bool (*goes_with)(const Coding&);
};

bool any(const Coding& /*coding*/) {
  return true;
}
bool bytes(const Coding& coding) {
  return coding.bits == 8;
}
bool reals(const Coding& coding) {
  return coding.meaning >= Meaning::Float;
}
bool depths(const Coding& coding) {
  return coding.name == ChannelCoding::Unorm16 || coding.name == ChannelCoding::Float;
}
bool fractions_of_255(const Coding& coding) {
  return coding.name == ChannelCoding::Unorm8;
}

constexpr auto orders = std::to_array<Order>({
    {ChannelOrder::Rgba, {0, 1, 2, 3}, any},
    {ChannelOrder::R, {0, absent, absent, absent}, any},
    {ChannelOrder::A, {absent, absent, absent, 0}, any},
    {ChannelOrder::Rg, {0, 1, absent, absent}, any},
    {ChannelOrder::Ra, {0, absent, absent, 1}, any},
    {ChannelOrder::Bgra, {2, 1, 0, 3}, bytes},
    {ChannelOrder::Argb, {1, 2, 3, 0}, bytes},
    {ChannelOrder::Abgr, {3, 2, 1, 0}, bytes},
    {ChannelOrder::Intensity, {0, 0, 0, 0}, reals},
    {ChannelOrder::Luminance, {0, 0, 0, absent}, reals},
    {ChannelOrder::Depth, {0, absent, absent, absent}, depths},
    {ChannelOrder::Srgba, {0, 1, 2, 3}, fractions_of_255},
    {ChannelOrder::Sbgra, {2, 1, 0, 3}, fractions_of_255},
});

TexelLayout combine(const Order& order, const Coding& coding) {
  const bool is_srgb = order.name == ChannelOrder::Srgba || order.name == ChannelOrder::Sbgra;
  TexelLayout layout{.bytes = (std::ranges::max(order.channels) + 1) * coding.bits / 8,
                     .meaning = is_srgb ? Meaning::Srgb : coding.meaning};
  for (size_t component = 0; component < order.channels.size(); ++component) {
    if (order.channels[component] == absent) continue;
    layout.offsets[component] = order.channels[component] * coding.bits;
    layout.widths[component] = coding.bits;
  }
  return layout;
}

struct Table {
  std::vector<ImageFormat> formats;
  std::vector<TexelLayout> layouts;

  Table() {
    for (const Order& order : orders) {
      for (const Coding& coding : codings) {
        if (order.goes_with(coding)) add({order.name, coding.name}, combine(order, coding));
      }
    }
    using enum ChannelCoding;
    add({ChannelOrder::Rgb, Unorm565}, {2, Meaning::Unorm, {11, 5, 0}, {5, 6, 5}});
    add({ChannelOrder::Rgb, Unorm555}, {2, Meaning::Unorm, {10, 5, 0}, {5, 5, 5}});
    add({ChannelOrder::Rgb, Unorm101010}, {4, Meaning::Unorm, {20, 10, 0}, {10, 10, 10}});
    add({ChannelOrder::Rgba, Unorm1010102}, {4, Meaning::Unorm, {22, 12, 2, 0}, {10, 10, 10, 2}});
  }

  void add(ImageFormat format, const TexelLayout& layout) {
    formats.push_back(format);
    layouts.push_back(layout);
  }
};

const Table& table() {
  static const Table instance;
  return instance;
}

}  // namespace

std::optional<TexelLayout> texel_layout(ImageFormat format) {
  const auto found = std::ranges::find(table().formats, format);
  if (found == table().formats.end()) return std::nullopt;
  return table().layouts[found - table().formats.begin()];
}

std::span<const ImageFormat> image_formats() {
  return table().formats;
}

}  // namespace plait
