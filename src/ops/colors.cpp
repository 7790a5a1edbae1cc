#include "ops/colors.hpp"

#include "ops/counting.hpp"

namespace plait::ops {
namespace {

constexpr int threads = 128;

using Color = std::array<double, 3>;

// The shares of red, green and blue in luma.
Color luma_weights(const ColorImage& image) {
  if (image.space == ColorImage::Space::Bt601) return {0.299, 0.587, 0.114};
  return {0.2126, 0.7152, 0.0722};
}

struct Levels {
  double black;
  double luma_scale;
  double chroma_scale;
};

Levels levels_of(const ColorImage& image) {
  return image.has_full_range ? Levels{0, 1, 1} : Levels{16, 219 / 255.0, 224 / 255.0};
}

Color to_rgb(const ColorImage& image, const Color& color) {
  if (image.format == ColorImage::Format::Rgb) return color;
  const auto [kr, kg, kb] = luma_weights(image);
  const Levels levels = levels_of(image);
  const double luma = (color[0] - levels.black) / levels.luma_scale;
  const double blue = luma + 2 * (1 - kb) * (color[1] - 128) / levels.chroma_scale;
  const double red = luma + 2 * (1 - kr) * (color[2] - 128) / levels.chroma_scale;
  return {red, (luma - kr * red - kb * blue) / kg, blue};
}

Color from_rgb(const ColorImage& image, const Color& rgb) {
  if (image.format == ColorImage::Format::Rgb) return rgb;
  const auto [kr, kg, kb] = luma_weights(image);
  const Levels levels = levels_of(image);
  const double luma = kr * rgb[0] + kg * rgb[1] + kb * rgb[2];
  return {levels.black + levels.luma_scale * luma,
          128 + levels.chroma_scale * (rgb[2] - luma) / (2 * (1 - kb)),
          128 + levels.chroma_scale * (rgb[0] - luma) / (2 * (1 - kr))};
}

// The conversion is affine, so four colors determine it.
std::array<float, 12> color_matrix(const ColorImage& input, const ColorImage& output) {
  const auto map = [&](const Color& color) { return from_rgb(output, to_rgb(input, color)); };
  const Color origin = map({0, 0, 0});
  const std::array units{map({1, 0, 0}), map({0, 1, 0}), map({0, 0, 1})};
  std::array<float, 12> matrix{};
  for (size_t to = 0; to < 3; ++to) {
    for (size_t from = 0; from < 3; ++from) matrix[4 * to + from] = units[from][to] - origin[to];
    matrix[4 * to + 3] = origin[to];
  }
  return matrix;
}

Tensor bytes_of(const ColorImage& image) {
  return {Type::U8, {{}, {image.bytes(), 1}}, image.buffer};
}

}  // namespace

int64_t ColorImage::bytes() const {
  if (format == Format::Rgb) return 3 * width * height;
  return width * height + 2 * pieces(width, 2) * pieces(height, 2);
}

void convert_colors(Plan& plan, const ColorImage& input, const ColorImage& output) {
  constexpr int64_t longest_side = 1 << 20;
  expect(input.width == output.width && input.height == output.height, Misfit::Aspect::Attribute,
         "The input image is {} by {}, but the output is {} by {}.", input.width, input.height,
         output.width, output.height);
  expect(std::min(input.width, input.height) >= 1 &&
             std::max(input.width, input.height) <= longest_side,
         Misfit::Aspect::Attribute, "The image is {} by {}, but its sides must be from 1 to {}.",
         input.width, input.height, longest_side);
  KernelSource kernel(plan.target(), "convert_colors.hpp", threads);
  kernel.constant("input_format", static_cast<int>(input.format));
  kernel.constant("output_format", static_cast<int>(output.format));
  kernel.table("color_matrix", color_matrix(input, output));
  kernel.size("width", input.width);
  kernel.size("height", input.height);
  kernel.reads("input", bytes_of(input));
  kernel.writes("output", bytes_of(output));
  plan.launch(kernel, pieces(input.height, 2) * pieces(pieces(input.width, 2), threads));
}

}  // namespace plait::ops
