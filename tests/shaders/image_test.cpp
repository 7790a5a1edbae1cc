#include "shaders/shader_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;

class Images : public ShaderTest {
 protected:
  // Mirrors an image with a grid that is larger than it, and halves each channel.
  template <typename T>
  void check_mirror(const char* format, const char* prefix, ChannelType type, uint32_t channels) {
    const ImageShape shape{21, 3, channels, type};
    const auto value = [](uint32_t at) { return static_cast<T>(at * 3 % 101) - T(at % 2 * 50); };
    std::vector<T> in = tabulate(63L * channels, [&](uint32_t at) { return T(value(at)); });
    std::vector<T> out(in.size());
    run(fmt::format(R"(layout(local_size_x = 8, local_size_y = 2) in;
          layout(binding = 0, {0}) uniform {1}image2D from;
          layout(binding = 1, {0}) uniform {1}image2D to;
          void main() {{
            const ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            imageStore(to, at, imageLoad(from, imageSize(from) - 1 - at) / 2);
          }})",
                    format, prefix),
        {3, 2, 1}, {{in, shape}, {out, shape}});
    EXPECT_EQ(out, tabulate(in.size(),
                            [&](uint32_t at) {
                              return T(in[(62 - at / channels) * channels + at % channels] / 2);
                            }))
        << format;
  }
};

TEST_P(Images, EachFormatIsReadAndWritten) {
  check_mirror<float>("r32f", "", ChannelType::Float32, 1);
  check_mirror<float>("rgba32f", "", ChannelType::Float32, 4);
  check_mirror<int32_t>("rg32i", "i", ChannelType::Int32, 2);
  check_mirror<uint32_t>("r32ui", "u", ChannelType::Uint32, 1);
  check_mirror<int16_t>("rgba16i", "i", ChannelType::Int16, 4);
  check_mirror<uint16_t>("rg16ui", "u", ChannelType::Uint16, 2);
  check_mirror<int8_t>("r8i", "i", ChannelType::Int8, 1);
  check_mirror<uint8_t>("rgba8ui", "u", ChannelType::Uint8, 4);
}

TEST_P(Images, MissingChannelsAndTexelsHaveDefaults) {
  Floats pixels{5, 6, 7, 8};
  Floats out(6, -1);
  run(R"(layout(binding = 0, r32f) uniform image2D image; BUFFER(1, float, o);
         void main() {
           const vec4 texel = imageLoad(image, ivec2(1, 1));
           for (int i = 0; i < 4; ++i) o[i] = texel[i];
           o[4] = imageLoad(image, ivec2(2, 0)).x; o[5] = imageLoad(image, ivec2(-1, 1)).x;
         })",
      1, {{pixels, ImageShape{2, 2, 1}}, out});
  EXPECT_THAT(out, ElementsAre(8, 0, 0, 1, 0, 0));
}

TEST_P(Images, BytesAreNotWrittenAsFloats) {
  std::vector<uint8_t> pixels(16, 1);
  run(R"(layout(binding = 0, r32f) uniform image2D image;
         void main() { imageStore(image, ivec2(ID, 0), vec4(2)); })",
      16, {{pixels, ImageShape{16, 1, 1, ChannelType::Uint8}}});
  EXPECT_THAT(pixels, testing::Each(1));
}

TEST_P(Images, AtomicsStayInside) {
  Words pixels(4);
  run(R"(layout(binding = 0, r32ui) uniform uimage2D image;
         void main() { imageAtomicAdd(image, ivec2(ID % 3, ID / 3 % 3), ID); })",
      18, {{pixels, ImageShape{2, 2, 1, ChannelType::Uint32}}});
  EXPECT_THAT(pixels, ElementsAre(9, 11, 15, 17));
}

PLAIT_ON_EVERY_DEVICE(Images);

}  // namespace
}  // namespace plait::test
