// Color conversion and non-maximum suppression.
#include <numeric>

#include "ops/boxes.hpp"
#include "ops/colors.hpp"
#include "ops/ops_test.hpp"

namespace plait::test {
namespace {

using enum ops::Type;
using ops::ColorImage;
using Color = std::array<double, 3>;
using Format = ColorImage::Format;

using Colors = OpsTest;
using Boxes = OpsTest;

int64_t byte_of(const ColorImage& image, int64_t x, int64_t y, int channel) {
  const int64_t pixels = image.width * image.height;
  const int64_t half = (image.width + 1) / 2;
  const int64_t quad = y / 2 * half + x / 2;
  if (image.format == Format::Rgb) return 3 * (y * image.width + x) + channel;
  if (channel == 0) return y * image.width + x;
  if (image.format == Format::Iyuv)
    return pixels + (channel - 1) * half * ((image.height + 1) / 2) + quad;
  return pixels + 2 * quad + ((channel == 1) != (image.format == Format::Nv12));
}

// With the coefficients as the two standards print them.
Color decode_color(const ColorImage& image, Color it) {
  if (image.format == Format::Rgb) return it;
  const double y = image.has_full_range ? it[0] : (it[0] - 16) * 255 / 219;
  const double u = (it[1] - 128) * (image.has_full_range ? 1 : 255.0 / 224);
  const double v = (it[2] - 128) * (image.has_full_range ? 1 : 255.0 / 224);
  if (image.space == ColorImage::Space::Bt601)
    return {y + 1.402 * v, y - 0.344136 * u - 0.714136 * v, y + 1.772 * u};
  return {y + 1.5748 * v, y - 0.187324 * u - 0.468124 * v, y + 1.8556 * u};
}

Color encode_color(const ColorImage& image, Color it) {
  if (image.format == Format::Rgb) return it;
  const auto [r, g, b] = it;
  const bool is_601 = image.space == ColorImage::Space::Bt601;
  const double y =
      is_601 ? 0.299 * r + 0.587 * g + 0.114 * b : 0.2126 * r + 0.7152 * g + 0.0722 * b;
  const double chroma = image.has_full_range ? 1 : 224 / 255.0;
  return {image.has_full_range ? y : 16 + y * 219 / 255,
          128 + chroma * (b - y) / (is_601 ? 1.772 : 1.8556),
          128 + chroma * (r - y) / (is_601 ? 1.402 : 1.5748)};
}

TEST_P(Colors, ConvertBetweenEveryTwoFormats) {
  for (const uint64_t seed : seeds(16)) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const int64_t width =
        dice.one_of<int64_t>({1, 256, dice.between(2, 300), dice.between(2, 300)});
    const int64_t height = dice.between(1, 9);
    const auto image = [&](uint64_t format, unsigned buffer) {
      return ColorImage{width,
                        height,
                        static_cast<Format>(format % 4),
                        static_cast<ColorImage::Space>(dice.between(0, 1)),
                        dice.chance(2),
                        buffer};
    };
    const ColorImage from = image(seed, 0);
    const ColorImage to = image(seed / 4, 1);
    HostTensor input = dice.filled(ops::Tensor::packed(U8, {from.bytes()}));
    HostTensor output(U8, {to.bytes()});
    HostTensor expected = output;
    run({&input, &output}, [&](ops::Plan& plan) { ops::convert_colors(plan, from, to); });

    std::vector<double> sums(to.bytes());
    std::vector<int> counts(to.bytes());
    for_each_position({width, height, 3}, [&](const Shape& at) {
      Color color{};
      for (int channel = 0; channel < 3; ++channel)
        color[channel] = input.bytes[byte_of(from, at[0], at[1], channel)];
      sums[byte_of(to, at[0], at[1], at[2])] += encode_color(to, decode_color(from, color))[at[2]];
      ++counts[byte_of(to, at[0], at[1], at[2])];
    });
    for (int64_t i = 0; i < to.bytes(); ++i) {
      const double exact = std::clamp(sums[i] / counts[i], 0.0, 255.0);
      expected.set({i}, std::abs(output.bytes[i] - exact) < 0.501 ? output.bytes[i] : exact);
    }
    EXPECT_TRUE(are_same(output, expected));
  }
}

double overlap_of(const HostTensor& boxes, int64_t first, int64_t second) {
  double shared = 1;
  std::array<double, 2> areas{1, 1};
  for (const int64_t axis : {0, 1}) {
    const Exact a = boxes.get({first, axis}), a_size = boxes.get({first, axis + 2});
    const Exact b = boxes.get({second, axis}), b_size = boxes.get({second, axis + 2});
    shared *= std::max<Exact>(std::min(a + a_size, b + b_size) - std::max(a, b), 0);
    areas = {static_cast<double>(areas[0] * a_size), static_cast<double>(areas[1] * b_size)};
  }
  return areas[0] + areas[1] == 0 ? 1 : shared / (areas[0] + areas[1] - shared);
}

TEST_P(Boxes, AreSuppressedAsBySortingAndSweeping) {
  for (const uint64_t seed : seeds(8)) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const int64_t count = dice.one_of<int64_t>({1, 30, 700, 700});
    const ops::BoxSuppression task{static_cast<uint64_t>(count),
                                   dice.one_of<uint64_t>({0, 7, 1000, UINT64_MAX}),
                                   dice.between(-5, 2) / 4.0F, dice.between(0, 6) / 10.0F};
    HostTensor boxes(I32, {count, 4});
    HostTensor scores(F32, {count});
    for_each_position({count, 4}, [&](const Shape& at) {
      boxes.set(at, at[1] < 2 ? dice.between(-50, 50) : dice.between(0, 40));
    });
    for_each_position({count}, [&](const Shape& at) {
      scores.set(at, dice.chance(50) ? NAN : dice.between(-20, 20) / 20.0);
    });
    HostTensor found(I32, {1});
    HostTensor indices(I32, {count});
    HostTensor expected = indices;
    run({&boxes, &scores, &found, &indices},
        [&](ops::Plan& plan) { ops::suppress_boxes(plan, task); });

    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::erase_if(order, [&](int64_t box) { return !(scores.get({box}) > task.score_threshold); });
    std::ranges::sort(order, {}, [&](int64_t box) { return std::pair(-scores.get({box}), box); });
    std::vector<int64_t> taken;
    for (const int64_t box : order) {
      const auto overlaps = [&](int64_t other) {
        return static_cast<float>(overlap_of(boxes, box, other)) > task.overlap_threshold;
      };
      if (taken.size() == task.most || std::ranges::any_of(taken, overlaps)) continue;
      expected.set({static_cast<int64_t>(taken.size())}, box);
      taken.push_back(box);
    }
    EXPECT_EQ(found.get({0}), taken.size());
    EXPECT_TRUE(are_same(indices, expected));
  }
}

PLAIT_ON_MACHINES(Colors, false);
PLAIT_ON_MACHINES(Boxes, true);

}  // namespace
}  // namespace plait::test
