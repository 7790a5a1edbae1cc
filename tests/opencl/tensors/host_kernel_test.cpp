// The kernels that run a library on the host: JPEG and ONNX.
#include "opencl/tensors/tensor_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Pixels = std::vector<cl_uchar>;

class Jpeg : public TensorTest {
 protected:
  void SetUp() override {
    TensorTest::SetUp();
    for (int i = 0; i < 37 * 21; ++i) {
      for (const int value : {i % 37 * 3, 200 - i / 37 * 4, 60}) pixels.push_back(value);
    }
    encoder = define(CL_DBK_JPEG_ENCODE_EXP, &attributes);
    decoder = define(CL_DBK_JPEG_DECODE_EXP, nullptr);
    jpeg = buffer(Pixels(4096));
    size = size_of(0);
    decoded = buffer(Pixels(pixels.size()));
    EXPECT_OK(run(encoder, buffer(pixels), jpeg, size));
  }
  cl_mem size_of(cl_ulong bytes) { return buffer(std::vector{bytes}); }

  cl_dbk_attributes_jpeg_encode_exp attributes{37, 21, 95};
  Pixels pixels;
  cl_kernel encoder = nullptr;
  cl_kernel decoder = nullptr;
  cl_mem jpeg = nullptr;
  cl_mem size = nullptr;
  cl_mem decoded = nullptr;
};

TEST_P(Jpeg, ComesBackNearlyAsItWas) {
  EXPECT_THAT(Pixels(contents<cl_uchar>(jpeg)).at(1), 0xd8);
  EXPECT_OK(run(decoder, jpeg, size, decoded));
  const Pixels result = contents<cl_uchar>(decoded);
  for (size_t i = 0; i < pixels.size(); ++i) ASSERT_NEAR(result[i], pixels[i], 8) << i;
}

TEST_P(Jpeg, ThatIsDamagedOrTooLargeFailsItsEvent) {
  expect_failure(run(decoder, buffer(pixels), size, decoded), "Not a JPEG");
  expect_failure(run(decoder, jpeg, size_of(contents<cl_ulong>(size)[0] - 40), decoded),
                 "Premature end");
  expect_failure(run(decoder, jpeg, size_of(4097), decoded), "its buffer has 4096");
  expect_failure(run(decoder, jpeg, size, buffer(Pixels(100))), "37 by 21 pixels");
  expect_failure(run(encoder, buffer(pixels), buffer(Pixels(100)), size), "its buffer has 100");
  EXPECT_THAT(contents<cl_ulong>(size), ElementsAre(0));
  attributes.quality = 101;
  EXPECT_EQ(refused(CL_DBK_JPEG_ENCODE_EXP, &attributes), CL_DBK_INVALID_ATTRIBUTE_EXP);
}

TEST_P(Jpeg, IsNotDecodedOverItself) {
  set_arguments(decoder, jpeg, size, make_sub_buffer(jpeg, 128, 3000));
  EXPECT_EQ(launch(decoder, {1}), CL_INVALID_KERNEL_ARGS);
}

// Protocol buffers, as far as a small model needs them.
std::string number(int field, char value) {
  return {static_cast<char>(field << 3), value};
}

std::string part(int field, const std::string& bytes) {
  std::string text(1, static_cast<char>(field << 3 | 2));
  size_t length = bytes.size();
  for (; length >= 128; length >>= 7) text += static_cast<char>(length | 128);
  return text + static_cast<char>(length) + bytes;
}

// z = (x - y) * scale, on three floats. The model's own scale is 2.
std::string small_model() {
  const auto port = [](const std::string& name) {
    return part(1, name) + part(2, part(1, number(1, 1) + part(2, part(1, number(1, 3)))));
  };
  const auto node = [](const char* operation, const char* a, const char* b, const char* result) {
    return part(1, part(1, a) + part(1, b) + part(2, result) + part(4, operation));
  };
  const std::string scale =
      number(1, 1) + number(2, 1) + part(8, "scale") + part(9, {0, 0, 0, 0x40});
  const std::string graph = node("Sub", "x", "y", "d") + node("Mul", "d", "scale", "z") +
                            part(2, "test") + part(5, scale) + part(11, port("x")) +
                            part(11, port("y")) + part(12, port("z"));
  return number(1, 8) + part(7, graph) + part(8, number(2, 13));
}

class Onnx : public TensorTest {
 protected:
  cl_mem offsets(const std::vector<cl_ulong>& values) { return buffer(values); }
  cl_mem inputs() { return buffer(Floats{1, 2, 3, 0, 10, 20, 30}); }

  std::string model = small_model();
  std::array<const char*, 3> names{"x", "y", "z"};
  std::array<cl_tensor_desc_exp, 2> descs{plain(f32, {3}), plain(f32, {3})};
  cl_dbk_attributes_onnx_inference_exp attributes{
      model.size(), model.data(), 2, names.data(), descs.data(), 1, &names[2], descs.data()};
};

TEST_P(Onnx, RunsAModelThatItHasCopied) {
  cl_kernel kernel = define(CL_DBK_ONNX_INFERENCE_EXP, &attributes);
  std::ranges::fill(model, 0);
  cl_mem outputs = buffer(Floats(5, -1));
  EXPECT_OK(run(kernel, offsets({16, 0}), inputs(), offsets({4}), outputs));
  EXPECT_THAT(contents(outputs), ElementsAre(-1, 18, 36, 54, -1));
}

TEST_P(Onnx, TakesAnInitializerInPlaceOfTheModelsOwn) {
  const char* name = "scale";
  const cl_tensor_desc_exp desc = plain(f32, {1});
  float scale = -1;
  const char* data = reinterpret_cast<const char*>(&scale);
  attributes.num_initializers = 1;
  attributes.initializer_names = &name;
  attributes.initializer_tensor_descs = &desc;
  attributes.initializer_data = &data;
  cl_kernel kernel = define(CL_DBK_ONNX_INFERENCE_EXP, &attributes);
  scale = 0;
  cl_mem outputs = buffer(Floats(3));
  EXPECT_OK(run(kernel, offsets({16, 0}), inputs(), offsets({0}), outputs));
  EXPECT_THAT(contents(outputs), ElementsAre(-9, -18, -27));
}

TEST_P(Onnx, RefusesADamagedModelAndNamesThatItLacks) {
  attributes.model_size -= 9;
  EXPECT_EQ(refused(CL_DBK_ONNX_INFERENCE_EXP, &attributes), CL_DBK_INVALID_ATTRIBUTE_EXP);
  EXPECT_THAT(last_message, HasSubstr("The model does not load"));
  attributes.model_size += 9;
  names[2] = "w";
  EXPECT_EQ(refused(CL_DBK_ONNX_INFERENCE_EXP, &attributes), CL_DBK_INVALID_ATTRIBUTE_EXP);
  EXPECT_THAT(last_message, HasSubstr("no output 'w'"));
}

TEST_P(Onnx, FailsItsEventForATensorThatDoesNotFit) {
  cl_kernel kernel = define(CL_DBK_ONNX_INFERENCE_EXP, &attributes);
  cl_mem outputs = buffer(Floats(3));
  expect_failure(run(kernel, offsets({20, 0}), inputs(), offsets({0}), outputs),
                 "'x' has 12 bytes at offset 20");
  expect_failure(run(kernel, offsets({0, 0}), inputs(), offsets({~0UL}), outputs),
                 "'z' has 12 bytes");
  descs[1] = plain(f32, {2});
  kernel = define(CL_DBK_ONNX_INFERENCE_EXP, &attributes);
  expect_failure(run(kernel, offsets({0, 0}), inputs(), offsets({0}), outputs),
                 "invalid dimensions");
}

PLAIT_ON_EVERY_OPENCL_DEVICE(Jpeg);
PLAIT_ON_EVERY_OPENCL_DEVICE(Onnx);

}  // namespace
}  // namespace plait::test
