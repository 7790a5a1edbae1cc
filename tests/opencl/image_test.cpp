#include <cmath>

#include "opencl/opencl_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

using Floats = std::vector<float>;
using Box = std::array<size_t, 3>;

constexpr cl_image_format one_int{CL_R, CL_SIGNED_INT32};
constexpr cl_image_format one_float{CL_R, CL_FLOAT};
constexpr Box start{0, 0, 0};

cl_image_desc plane(size_t width, size_t height, size_t row_pitch = 0, cl_mem memory = nullptr) {
  cl_image_desc desc{CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch};
  desc.mem_object = memory;
  return desc;
}

class ImageTest : public OpenclTest {
 protected:
  cl_mem make_image(cl_image_format format, cl_image_desc desc, const void* texels = nullptr) {
    return make(clCreateImage, context, texels != nullptr ? CL_MEM_COPY_HOST_PTR : 0, &format,
                &desc, const_cast<void*>(texels));
  }

  cl_kernel make_modern_kernel(const std::string& source) {
    cl_program program = make_program(source);
    EXPECT_OK(clBuildProgram(program, 0, nullptr, "-cl-std=CL3.0", nullptr, nullptr))
        << last_message;
    return make(clCreateKernel, program, "k");
  }

  template <typename T = int>
  std::vector<T> read_image(cl_mem image, const Box& region) {
    const auto texel = query<size_t>(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
    std::vector<T> values(region[0] * region[1] * region[2] * texel / sizeof(T));
    EXPECT_OK(clEnqueueReadImage(queue, image, CL_TRUE, start.data(), region.data(), 0, 0,
                                 values.data(), 0, nullptr, nullptr));
    return values;
  }

  Floats read_floats(cl_mem buffer) {
    Floats values;
    for (const int bits : read(buffer)) values.push_back(std::bit_cast<float>(bits));
    return values;
  }
};

// What a kernel sees of (r, g, b, a) after storing it in an order.
Floats as_stored(cl_channel_order order, const Floats& color) {
  const float r = color[0], g = color[1], b = color[2], a = color[3];
  const std::map<cl_channel_order, Floats> partial{
      {CL_R, {r, 0, 0, 1}},         {CL_DEPTH, {r, 0, 0, 1}},    {CL_A, {0, 0, 0, a}},
      {CL_RG, {r, g, 0, 1}},        {CL_RA, {r, 0, 0, a}},       {CL_RGB, {r, g, b, 1}},
      {CL_INTENSITY, {r, r, r, r}}, {CL_LUMINANCE, {r, r, r, 1}}};
  return partial.contains(order) ? partial.at(order) : color;
}

TEST_P(ImageTest, EveryFormatGivesBackWhatWasWritten) {
  const auto round_trip = [&](const std::string& suffix, const std::string& type) {
    return make_modern_kernel(
        "kernel void k(read_write image2d_t image, float4 color, global float4* out) {"
        "  const int2 at = (int2)(get_global_id(0), 1);"
        "  write_image" +
        suffix + "(image, at, convert_" + type +
        "4(color));"
        "  out[at.x] = convert_float4(read_image" +
        suffix + "(image, at)); }");
  };
  const std::array kernels{round_trip("f", "float"), round_trip("i", "int"),
                           round_trip("ui", "uint")};
  const std::array colors{Floats{0.2F, 0.4F, 0.9F, 1 / 3.0F}, Floats{-3, 5, -100, 77},
                          Floats{3, 5, 200, 77}};
  std::vector<cl_image_format> formats(200);
  cl_uint count = 0;
  EXPECT_OK(clGetSupportedImageFormats(context, CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D,
                                       formats.size(), formats.data(), &count));
  EXPECT_EQ(count, 92);
  cl_mem out = make_buffer(std::vector<int>(4 * 19));
  for (const auto [order, type] : std::span(formats).first(count)) {
    const bool is_integer = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    const size_t kind = !is_integer ? 0 : type <= CL_SIGNED_INT32 ? 1 : 2;
    const Floats& color = colors[kind];
    set_arguments(kernels[kind], make_image({order, type}, plane(19, 2)),
                  cl_float4{{color[0], color[1], color[2], color[3]}}, out);
    EXPECT_OK(launch(kernels[kind], {19}));
    Floats expected;
    for (int x = 0; x < 19; ++x)
      std::ranges::copy(as_stored(order, color), back_inserter(expected));
    EXPECT_THAT(read_floats(out), Pointwise(FloatNear(order == CL_RGB ? 0.017 : 0.004), expected))
        << std::hex << order << ' ' << type;
  }
}

TEST_P(ImageTest, TexelsHaveTheBitsOfTheSpecification) {
  const auto filled = [&](cl_channel_order order, cl_channel_type type, const auto& color) {
    cl_mem image = make_image({order, type}, plane(1, 1));
    EXPECT_OK(clEnqueueFillImage(queue, image, &color, start.data(), Box{1, 1, 1}.data(), 0,
                                 nullptr, nullptr));
    return read_image<uint8_t>(image, {1, 1, 1});
  };
  const cl_float4 color{{1.5, 0.5, -1, NAN}};
  EXPECT_THAT(filled(CL_RGBA, CL_UNORM_INT8, color), ElementsAre(255, 128, 0, 0));
  EXPECT_THAT(filled(CL_ARGB, CL_SNORM_INT8, color), ElementsAre(0, 127, 64, 0x81));
  EXPECT_THAT(filled(CL_sBGRA, CL_UNORM_INT8, color), ElementsAre(0, 188, 255, 0));
  EXPECT_THAT(filled(CL_RG, CL_HALF_FLOAT, color), ElementsAre(0, 0x3e, 0, 0x38));
  EXPECT_THAT(filled(CL_RGB, CL_UNORM_SHORT_565, color), ElementsAre(0, 0xfc));
  EXPECT_THAT(filled(CL_RGBA, CL_SIGNED_INT8, cl_int4{{300, -300, -2, 7}}),
              ElementsAre(127, 0x80, 0xfe, 7));
  EXPECT_THAT(filled(CL_RA, CL_UNSIGNED_INT16, cl_uint4{{~0U, 1, 2, 3}}),
              ElementsAre(255, 255, 3, 0));
}

// How much each texel along an axis counts. The border is left out, since its color is zero.
std::map<int, double> weights(double u, int size, cl_addressing_mode mode, bool is_linear) {
  std::map<int, double> all;
  const double at = is_linear ? u - 0.5 : u;
  const int first = static_cast<int>(std::floor(at));
  for (int tap = 0; tap < (is_linear ? 2 : 1); ++tap) {
    int index = first + tap;
    const int in_two_tiles = (index % (2 * size) + 2 * size) % (2 * size);
    if (mode == CL_ADDRESS_REPEAT) index = in_two_tiles % size;
    if (mode == CL_ADDRESS_MIRRORED_REPEAT)
      index = std::min(in_two_tiles, 2 * size - 1 - in_two_tiles);
    if (mode == CL_ADDRESS_CLAMP_TO_EDGE) index = std::clamp(index, 0, size - 1);
    if (index >= 0 && index < size) all[index] += is_linear ? 1 - std::abs(at - first - tap) : 1;
  }
  return all;
}

TEST_P(ImageTest, SamplersFollowTheSpecification) {
  constexpr std::array size{5, 3, 4};
  constexpr int count = 500;
  Floats texels(60);
  for (size_t i = 0; i < texels.size(); ++i) texels[i] = static_cast<float>(i * 37 % 61);
  cl_mem image = make_image(one_float, {CL_MEM_OBJECT_IMAGE3D, 5, 3, 4}, texels.data());
  cl_kernel kernel = make_kernel(R"(
    kernel void k(image3d_t image, sampler_t sampler, global float4* at, global float* out) {
      out[get_global_id(0)] = read_imagef(image, sampler, at[get_global_id(0)]).x;
    })");
  cl_mem out = make_buffer(std::vector<int>(count));
  for (cl_addressing_mode mode = CL_ADDRESS_CLAMP_TO_EDGE; mode <= CL_ADDRESS_MIRRORED_REPEAT;
       ++mode) {
    for (const bool is_linear : {false, true}) {
      const bool is_normalized =
          mode >= CL_ADDRESS_REPEAT || (mode == CL_ADDRESS_CLAMP) == is_linear;
      std::vector<int> places(4 * count);
      Floats expected(count);
      for (int i = 0; i < count; ++i) {
        std::array<std::map<int, double>, 3> taps;
        for (int axis = 0; axis < 3; ++axis) {
          const double u = (i * (7 + 4 * axis) % 47 - 13.5) / 4;
          places[4 * i + axis] =
              std::bit_cast<int>(static_cast<float>(u / (is_normalized ? size[axis] : 1)));
          taps[axis] = weights(u, size[axis], mode, is_linear);
        }
        for (int texel = 0; texel < 60; ++texel) {
          expected[i] +=
              taps[0][texel % 5] * taps[1][texel / 5 % 3] * taps[2][texel / 15] * texels[texel];
        }
      }
      cl_sampler sampler = make(clCreateSampler, context, is_normalized, mode,
                                is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
      set_arguments(kernel, image, sampler, make_buffer(places), out);
      EXPECT_OK(launch(kernel, {count}));
      EXPECT_THAT(read_floats(out), Pointwise(FloatNear(1e-3), expected)) << mode << is_linear;
    }
  }
}

TEST_P(ImageTest, EachTypeHasItsAxesAndSizes) {
  const Floats texels{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
  cl_image_desc over_buffer{CL_MEM_OBJECT_IMAGE1D_BUFFER, 7};
  over_buffer.mem_object = make_buffer(counting(8));
  cl_mem out = make_buffer(std::vector<int>(12));
  cl_kernel kernel = make_kernel(R"(
    constant sampler_t blend = CLK_FILTER_LINEAR | CLK_ADDRESS_CLAMP;
    kernel void k(image1d_t line, image1d_buffer_t buffer, image1d_array_t lines,
                  image2d_array_t planes, image2d_depth_t depths, global float* out) {
      const sampler_t border = CLK_FILTER_NEAREST | CLK_ADDRESS_CLAMP;
      *out++ = read_imagef(line, blend, 2.75f).x;
      *out++ = read_imagei(buffer, 6).x;
      *out++ = read_imagef(lines, blend, (float2)(1, 1.6f)).x;
      *out++ = read_imagef(lines, border, (int2)(1, 9)).x;
      *out++ = read_imagef(planes, blend, (float4)(1, 1, 0.6f, 0)).x;
      *out++ = read_imagef(planes, border, (int4)(0, 2, 1, 0)).x;
      *out++ = read_imagef(planes, border, (int4)(0, 2, 1, 0)).w;
      *out++ = read_imagef(depths, (int2)(1, 2));
      *out++ = get_image_width(buffer) * 10 + get_image_array_size(lines);
      *out++ = get_image_dim(planes).x * 10 + get_image_array_size(planes);
      *out++ = get_image_channel_order(depths) == CLK_DEPTH;
      *out++ = get_image_channel_data_type(buffer) == CLK_SIGNED_INT32;
    })");
  set_arguments(kernel, make_image(one_float, {CL_MEM_OBJECT_IMAGE1D, 12}, texels.data()),
                make_image(one_int, over_buffer),
                make_image(one_float, {CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0, 0, 3}, texels.data()),
                make_image(one_float, {CL_MEM_OBJECT_IMAGE2D_ARRAY, 3, 2, 0, 2}, texels.data()),
                make_image({CL_DEPTH, CL_FLOAT}, plane(4, 3), texels.data()), out);
  EXPECT_OK(launch(kernel, {1}));
  EXPECT_THAT(read_floats(out), ElementsAre(2.25, 6, 8.5, 9, 8, 0, 1, 9, 73, 32, 1, 1));
}

TEST_P(ImageTest, NoCoordinateLeavesTheImage) {
  cl_mem buffer = make_buffer(counting(12));
  cl_mem image = make_image(one_int, plane(3, 2, 4 * sizeof(int), buffer));
  cl_kernel kernel = make_kernel(R"(
    kernel void k(image2d_t from, write_only image2d_t to, float wild) {
      const int2 at = (int2)(get_global_id(0), get_global_id(1)) - 2;
      const sampler_t none = CLK_FILTER_NEAREST | CLK_ADDRESS_NONE;
      write_imagei(to, at, read_imagei(from, at * INT_MAX) + read_imagei(from, none, (float2)wild));
    })");
  const std::array fifty{50};
  set_arguments(kernel, make_image(one_int, plane(1, 1), fifty.data()), image, NAN);
  EXPECT_OK(launch(kernel, {20, 7}));
  EXPECT_THAT(read(buffer), ElementsAre(100, 100, 100, 3, 100, 100, 100, 7, 8, 9, 10, 11));
}

TEST_P(ImageTest, WorkItemsCanChooseBetweenImages) {
  const std::array<uint8_t, 2> bytes{51, 255};
  const Floats floats{1, 2, 3, 4, 5, 6};
  cl_mem out = make_buffer(std::vector<int>(6));
  cl_kernel kernel = make_kernel(R"(
    kernel void k(image2d_t a, image2d_t b, global float* out) {
      const int i = get_global_id(0);
      out[i] = read_imagef(i % 2 ? a : b, (int2)(i / 2, 0)).x;
    })");
  set_arguments(kernel, make_image({CL_R, CL_UNORM_INT8}, plane(2, 1), bytes.data()),
                make_image({CL_RG, CL_FLOAT}, plane(3, 1), floats.data()), out);
  EXPECT_OK(launch(kernel, {6}));
  EXPECT_THAT(read_floats(out), Pointwise(FloatNear(1e-6), Floats{1, 0.2, 3, 1, 5, 1}));
}

TEST_P(ImageTest, RegionsAreCopiedFilledAndMapped) {
  const std::vector<int> values = counting(12);
  cl_mem volume = make_image(one_int, {CL_MEM_OBJECT_IMAGE3D, 3, 2, 2}, values.data());
  cl_mem lines = make_image(one_int, {CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0, 0, 3});
  cl_mem buffer = make_buffer(std::vector<int>(5));
  const Box square{2, 2, 1};
  EXPECT_OK(clEnqueueWriteImage(queue, lines, CL_FALSE, start.data(), Box{4, 3, 1}.data(), 0, 0,
                                values.data(), 0, nullptr, nullptr));
  const cl_int4 color{{-1}};
  EXPECT_OK(clEnqueueFillImage(queue, volume, &color, Box{2, 1, 0}.data(), Box{1, 1, 2}.data(), 0,
                               nullptr, nullptr));
  EXPECT_OK(clEnqueueCopyImage(queue, volume, lines, Box{1, 0, 1}.data(), Box{2, 1, 0}.data(),
                               square.data(), 0, nullptr, nullptr));
  EXPECT_THAT(read_image(lines, {4, 3, 1}), ElementsAre(0, 1, 2, 3, 4, 5, 7, 8, 8, 9, 10, -1));
  EXPECT_OK(clEnqueueCopyImageToBuffer(queue, lines, buffer, Box{1, 1, 0}.data(), square.data(),
                                       sizeof(int), 0, nullptr, nullptr));
  EXPECT_THAT(read(buffer), ElementsAre(0, 5, 7, 9, 10));
  EXPECT_OK(clEnqueueCopyBufferToImage(queue, buffer, volume, 0, start.data(), square.data(), 0,
                                       nullptr, nullptr));

  size_t row = 0;
  size_t slice = 0;
  auto* mapped = static_cast<int*>(
      clEnqueueMapImage(queue, volume, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, Box{1, 1, 0}.data(),
                        Box{1, 1, 2}.data(), &row, &slice, 0, nullptr, nullptr, nullptr));
  ASSERT_NE(mapped, nullptr);
  mapped[0] = 40;
  mapped[slice / sizeof(int)] = 41;
  EXPECT_OK(clEnqueueUnmapMemObject(queue, volume, mapped, 0, nullptr, nullptr));
  EXPECT_THAT(read_image(volume, {3, 2, 2}), ElementsAre(0, 5, 2, 7, 40, -1, 6, 7, 8, 9, 41, -1));
}

TEST_P(ImageTest, MistakesAreRefused) {
  const auto creating = [&](cl_image_format format, cl_image_desc desc) {
    return refusal(clCreateImage, context, 0, &format, &desc, nullptr);
  };
  cl_mem buffer = make_buffer(counting(4));
  EXPECT_EQ(creating({CL_RGBA, CL_UNORM_SHORT_565}, plane(1, 1)),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  EXPECT_EQ(creating({CL_BGRA, CL_FLOAT}, plane(1, 1)), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(creating(one_int, plane(1, 0)), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(creating(one_int, plane(1, 1, 8)), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(creating(one_int, plane(3, 2, 0, buffer)), CL_INVALID_IMAGE_SIZE);
  EXPECT_THAT(last_message, HasSubstr("takes 24 bytes, but its buffer has only 16"));
  EXPECT_EQ(refusal(clCreateSampler, context, CL_TRUE, 0, CL_FILTER_LINEAR), CL_INVALID_VALUE);

  cl_mem image = make_image(one_int, plane(4, 4));
  const auto copying = [&](cl_mem to, Box origin) {
    return clEnqueueCopyImage(queue, image, to, start.data(), origin.data(), Box{2, 2, 1}.data(), 0,
                              nullptr, nullptr);
  };
  EXPECT_OK(copying(image, {2, 0, 0}));
  EXPECT_EQ(copying(image, {1, 1, 0}), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copying(image, {SIZE_MAX, 0, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(copying(buffer, start), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(copying(make_image(one_float, plane(4, 4)), start), CL_IMAGE_FORMAT_MISMATCH);

  cl_kernel kernel = make_kernel("kernel void k(image3d_t a, sampler_t b, global int* c) {}");
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof image, &image), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof image, &image), CL_INVALID_SAMPLER);
  EXPECT_EQ(clSetKernelArg(kernel, 2, sizeof image, &image), CL_INVALID_MEM_OBJECT);
}

PLAIT_ON_EVERY_OPENCL_DEVICE(ImageTest);

}  // namespace
}  // namespace plait::test
