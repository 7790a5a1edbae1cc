// That each kernel's attributes and arguments reach its operation. tests/ops checks the arithmetic.
#include <cmath>

#include "opencl/tensors/tensor_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;

using Operations = TensorTest;

TEST_P(Operations, GemmTakesItsFactorsFromTheArgumentsOrElseTheAttributes) {
  const cl_tensor_desc_exp square = plain(f32, {2, 2});
  const cl_dbk_attributes_gemm_exp attributes{square,  square,   square,    square,
                                              CL_TRUE, CL_FALSE, {.ff = 2}, {.ff = -1}};
  cl_kernel kernel = define(CL_DBK_GEMM_EXP, &attributes);
  cl_mem a = tensor(square, Floats{1, 2, 3, 4});
  cl_mem b = tensor(square, Floats{1, 0, 1, 1});
  cl_mem c = tensor(square);
  EXPECT_OK(run(kernel, a, b, a, c));
  EXPECT_THAT(contents(c), ElementsAre(7, 4, 9, 4));
  EXPECT_OK(run(kernel, a, b, c, c, 1.0F, 10.0F));
  EXPECT_THAT(contents(c), ElementsAre(74, 43, 96, 44));
  EXPECT_OK(run(kernel, tensor(square, Floats(4, NAN)), b, a, c, 0.0F, 1.0F));
  EXPECT_THAT(contents(c), ElementsAre(1, 2, 3, 4));
  const double wide = 1;
  EXPECT_EQ(clSetKernelArg(kernel, 4, sizeof wide, &wide), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(launch(kernel, {1}), CL_INVALID_KERNEL_ARGS);
}

TEST_P(Operations, GemmTakesAFactorInTheTypeOfItsOperands) {
  const cl_tensor_desc_exp half = plain(f16, {1, 1});
  const cl_tensor_desc_exp single = plain(f32, {1, 1});
  const cl_dbk_attributes_gemm_exp attributes{half, half, single, single};
  cl_mem three = tensor(half, std::vector<cl_half>{0x4200});
  cl_mem c = tensor(single, Floats{100});
  const cl_half minus_a_half = 0xb800;
  EXPECT_OK(run(define(CL_DBK_GEMM_EXP, &attributes), three, three, c, c, minus_a_half, 1.0F));
  EXPECT_THAT(contents(c), ElementsAre(95.5));
}

TEST_P(Operations, MatmulWorksOnBlocksOfOneMatrix) {
  const cl_tensor_desc_exp block = blas(plain(f32, {2, 2}), {1}, {96});
  Floats matrix(2 * 96);
  std::iota(matrix.begin(), matrix.end(), 0);
  cl_mem memory = buffer(matrix);
  const cl_dbk_attributes_matmul_exp attributes{block, block, block, CL_FALSE, CL_TRUE};
  EXPECT_OK(run(define(CL_DBK_MATMUL_EXP, &attributes), view(memory, 0, block),
                view(memory, 256, block), view(memory, 128, block)));
  matrix[32] = 65;
  matrix[33] = 161;
  matrix[128] = 96 * 64 + 97 * 65;
  matrix[129] = 96 * 160 + 97 * 161;
  EXPECT_EQ(contents(memory), matrix);
}

class SetRowsKernel : public TensorTest {
 protected:
  void SetUp() override {
    TensorTest::SetUp();
    kernel = define(CL_DBK_SET_ROWS_EXP, &attributes);
    data = tensor(attributes.data_in, counting(6));
    rows = tensor(attributes.rows, Floats{10, 11});
  }
  cl_mem index(cl_long row) { return tensor(attributes.indices, std::vector{row}); }

  const cl_dbk_attributes_set_rows_exp attributes{
      plain(i32, {1, 1, 3, 2}), plain(f32, {1, 1, 1, 2}),
      plain(CL_TENSOR_DTYPE_INT64_EXP, {1, 1, 1, 1}), plain(i32, {1, 1, 3, 2})};
  cl_kernel kernel = nullptr;
  cl_mem data = nullptr;
  cl_mem rows = nullptr;
};

TEST_P(SetRowsKernel, CopiesAndSetsAsOneProfiledCommandThatCanBeHeld) {
  queue = make_queue(CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem result = tensor(attributes.data_out, std::vector<int>(6, -1));
  set_arguments(kernel, data, rows, index(1), result);
  cl_event gate = make(clCreateUserEvent, context);
  cl_event done = start(kernel, {gate});
  EXPECT_EQ(contents<int>(result), std::vector<int>(6, -1));
  EXPECT_OK(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_OK(clWaitForEvents(1, &done));
  EXPECT_THAT(contents<int>(result), ElementsAre(0, 1, 10, 11, 4, 5));
  EXPECT_LE(query<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_START),
            query<cl_ulong>(clGetEventProfilingInfo, done, CL_PROFILING_COMMAND_END));
}

TEST_P(SetRowsKernel, FailsItsEventForABadIndexAndLeavesTheQueueUsable) {
  expect_failure(run(kernel, data, rows, index(3), data), "The row index 3 is outside");
  EXPECT_EQ(contents<int>(data), counting(6));
  EXPECT_OK(run(kernel, data, rows, index(2), data));
  EXPECT_THAT(contents<int>(data), ElementsAre(0, 1, 2, 3, 10, 11));
}

TEST_P(Operations, ColorConversionTakesItsSizeFromEitherImage) {
  cl_dbk_attributes_img_color_convert_exp attributes{
      {0, 0, POCL_COLOR_SPACE_BT601_525, POCL_CHANNEL_RANGE_RESTRICTED, POCL_DF_IMAGE_NV21},
      {2, 1, 0, 0, POCL_DF_IMAGE_RGB}};
  cl_kernel kernel = define(CL_DBK_IMG_COLOR_CONVERT_EXP, &attributes);
  cl_mem rgb = buffer(std::vector<cl_uchar>(6));
  cl_mem yuv = buffer(std::vector<cl_uchar>{81, 16, 240, 90});
  EXPECT_OK(run(kernel, yuv, rgb));
  EXPECT_THAT(contents<cl_uchar>(rgb), ElementsAre(254, 0, 0, 179, 0, 0));
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof yuv, &yuv), CL_INVALID_ARG_SIZE);
  attributes.input_image.format = 4;
  EXPECT_EQ(refused(CL_DBK_IMG_COLOR_CONVERT_EXP, &attributes), CL_DBK_INVALID_ATTRIBUTE_EXP);
}

TEST_P(Operations, BoxSuppressionGivesTheBestFirst) {
  const cl_dbk_attributes_nms_box_exp attributes{
      .score_threshold = 0.2, .iou_threshold = 0.5, .top_k = 3, .num_boxes = 4};
  cl_mem count = make_buffer({-1});
  cl_mem indices = make_buffer({-1, -1, -1});
  EXPECT_OK(run(define(CL_DBK_NMS_BOX_EXP, &attributes),
                make_buffer({0, 0, 10, 10, 1, 1, 10, 10, 8, 8, 10, 10, 50, 50, 5, 5}),
                buffer(Floats{0.5, 0.6, 0.9, 0.1}), count, indices));
  EXPECT_THAT(read(count), ElementsAre(2));
  EXPECT_THAT(read(indices), ElementsAre(2, 1, -1));
}

PLAIT_ON_EVERY_OPENCL_DEVICE(Operations);
PLAIT_ON_EVERY_OPENCL_DEVICE(SetRowsKernel);

}  // namespace
}  // namespace plait::test
