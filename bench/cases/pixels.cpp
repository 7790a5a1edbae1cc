// Image objects, and pixels of interleaved bytes.

#include "cases/cases.hpp"
#include "cases/image.hpp"

namespace plait::bench {
namespace {

using Picture = Image<uint8_t>;

// Runs a kernel whose last arguments are the picture and its output, as RGBA image objects.
Workload filter(Session& s, const char* kernel, const Picture& m, const Range& range,
                const Action& check, const auto&... arguments) {
  const cl::ImageFormat format(CL_RGBA, CL_UNORM_INT8);
  const cl::Image2D in(s.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, format, m.width,
                       m.height, 0, m.in.host->data());
  const cl::Image2D out(s.context, CL_MEM_WRITE_ONLY, format, m.width, m.height);
  const std::array<size_t, 3> origin{},
      region{static_cast<size_t>(m.width), static_cast<size_t>(m.height), 1};
  s.spoil_with([=, &s] { s.queue.enqueueFillImage(out, cl_float4{}, origin, region); });
  const auto copy = [=, &s] {
    s.queue.enqueueCopyImageToBuffer(out, m.out.buffer, origin, region, 0);
  };
  return {s.launch(kernel, range, arguments..., in, out), in_order({copy, check})};
}

Workload sharpen_image(Session& s) {
  const Picture m(s, s.size(64, 640, 3840, 3840), s.size(48, 480, 2160, 2160), 255, 4);
  return filter(s, "sharpen_image", m, {{m.width, m.height}, {16, 16}},
                m.expect_pixels(s, 0.61, [](const auto& at, int x, int y, int channel) {
                  const double around =
                      sum_around(1, [&](int dx, int dy) { return at(x + dx, y + dy, channel); });
                  return std::clamp(2 * at(x, y, channel) - around / 9, 0.0, 255.0);
                }));
}

// A GPU's sampler has weights of eight bits, hence the tolerance.
Workload rotate_image(Session& s) {
  constexpr float cosine = 0.96F, sine = 0.28F;
  const Picture m(s, s.size(64, 640, 3840, 3840), s.size(48, 480, 2160, 2160), 255, 4);
  const auto expected = [=](const auto& at, int x, int y, int channel) {
    const double dx = x + 0.5 - at.width / 2.0, dy = y + 0.5 - at.height / 2.0;
    return at.bilinear(cosine * dx - sine * dy + at.width / 2.0 - 0.5,
                       sine * dx + cosine * dy + at.height / 2.0 - 0.5, channel);
  };
  return filter(s, "rotate_image", m, {{m.width, m.height}}, m.expect_pixels(s, 2.5, expected),
                cosine, sine);
}

Workload ycbcr(Session& s) {
  const Picture m(s, s.size(160, 1280, 7680, 7680), s.size(96, 720, 4320, 4320), 255, 3);
  return {s.launch("ycbcr", {{m.width, m.height}, {32, 8}}, m.width, m.height, m.in, m.out),
          m.expect_pixels(s, 0.51, [](const auto& at, int x, int y, int channel) {
            const double red = at(x, y, 0), blue = at(x, y, 2);
            const double luma = 0.299 * red + 0.587 * at(x, y, 1) + 0.114 * blue;
            return std::array{luma, 128 + 0.564 * (blue - luma),
                              128 + 0.713 * (red - luma)}[channel];
          })};
}

Workload alpha_blend(Session& s) {
  const int pixels = s.size(16'000, 1280 * 720, 5000 * 3000, 7680 * 4320);
  const auto top = s.input<uint8_t>(4 * pixels, 0, 255),
             bottom = s.input<uint8_t>(4 * pixels, 0, 255);
  const auto out = s.output<uint8_t>(4 * pixels);
  return {s.launch("alpha_blend", {{pixels}}, top, bottom, out), expect(s, out, 0, [=](int i) {
            const int alpha = top[i | 3];
            return ((i % 4 == 3 ? 255 : top[i]) * alpha + bottom[i] * (255 - alpha) + 127) / 255;
          })};
}

}  // namespace

std::vector<Case> pixel_cases() {
  return {{"sharpen_image", sharpen_image},
          {"rotate_image", rotate_image},
          {"ycbcr", ycbcr},
          {"alpha_blend", alpha_blend}};
}

}  // namespace plait::bench
