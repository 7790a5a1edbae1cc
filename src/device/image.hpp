// The images of kernels. They lie in plain memory, row by row, on every device.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace plait {

// These two are numbered as in OpenCL.
enum class ChannelOrder : uint16_t {
  R = 0x10B0,
  A,
  Rg,
  Ra,
  Rgb,
  Rgba,
  Bgra,
  Argb,
  Intensity,
  Luminance,
  Depth = 0x10BD,
  Srgba = 0x10C1,
  Sbgra,
  Abgr,
};

enum class ChannelCoding : uint16_t {
  Snorm8 = 0x10D0,
  Snorm16,
  Unorm8,
  Unorm16,
  Unorm565,
  Unorm555,
  Unorm101010,
  Int8,
  Int16,
  Int32,
  Uint8,
  Uint16,
  Uint32,
  Half,
  Float,
  Unorm1010102 = 0x10E0,
};

struct ImageFormat {
  ChannelOrder order = ChannelOrder::Rgba;
  ChannelCoding coding = ChannelCoding::Unorm8;

  bool operator==(const ImageFormat&) const = default;
};

// Where red, green, blue and alpha lie in a texel, and what their bits mean.
struct TexelLayout {
  // The built-in library has the same list.
  enum class Meaning : uint32_t { Unsigned, Signed, Float, Unorm, Snorm, Srgb };

  uint32_t bytes = 0;
  Meaning meaning = Meaning::Unsigned;
  std::array<uint32_t, 4> offsets{};  // In bits.
  std::array<uint32_t, 4> widths{};   // Zero for a component that is not stored.
};

// Nothing if the format is not supported.
std::optional<TexelLayout> texel_layout(ImageFormat format);
std::span<const ImageFormat> image_formats();

// An array's layers lie along the axis after those of its images. Pitches count texels.
struct ImageLayout {
  // A kernel's hidden parameters are the first of these words: two for each axis of the image.
  enum Word { Format, Width, Height, RowPitch, Depth, SlicePitch, WordCount };

  ImageFormat format;
  uint32_t width = 1;
  uint32_t height = 1;
  uint32_t row_pitch = 0;
  uint32_t depth = 1;
  uint32_t slice_pitch = 0;
};

enum class ImageType { Line, LineBuffer, LineArray, Plane, PlaneArray, Volume };

// With that of the layers.
constexpr unsigned axis_count(ImageType type) {
  return type <= ImageType::LineBuffer ? 1 : type <= ImageType::Plane ? 2 : 3;
}

constexpr bool is_array(ImageType type) {
  return type == ImageType::LineArray || type == ImageType::PlaneArray;
}

enum class ImageAccess { Read, Write, ReadWrite };

// What a kernel declares of an image.
struct ImageParameter {
  ImageType type = ImageType::Plane;
  ImageAccess access = ImageAccess::Read;
  bool is_depth = false;
  uint32_t layout = 0;  // The index of the first hidden parameter that describes it.

  unsigned layout_words() const { return 2 * axis_count(type); }
};

// A sampler is the sum of OpenCL C's CLK_* constants for these.
struct Sampler {
  enum class Addressing { None, ClampToEdge, Clamp, Repeat, MirroredRepeat };

  bool is_normalized = false;
  Addressing addressing = Addressing::None;
  bool is_linear = false;

  uint64_t bits() const {
    return (is_normalized ? 1 : 0) + 2 * static_cast<uint64_t>(addressing) +
           (is_linear ? 0x20 : 0x10);
  }
};

}  // namespace plait
