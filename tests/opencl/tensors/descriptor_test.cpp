#include "opencl/tensors/tensor_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Descriptors : public TensorTest {
 protected:
  cl_int refused_tensor(const cl_tensor_desc_exp& desc, size_t size = 4096) {
    return refusal(clCreateBufferWithProperties, context, properties(desc).data(), 0, size,
                   nullptr);
  }

  // The numbers from 0, stored in that layout and read back in C's order.
  std::vector<int> in_c_order(const cl_tensor_desc_exp& desc, size_t stored) {
    const cl_tensor_desc_exp packed = plain(i32, {desc.shape, desc.shape + desc.rank});
    const cl_dbk_attributes_convert_exp attributes{desc, packed};
    cl_mem result = tensor(packed);
    EXPECT_OK(run(define(CL_DBK_CONVERT_EXP, &attributes), tensor(desc, counting(stored)), result));
    return contents<int>(result);
  }
};

TEST(TensorHeaders, HaveTheSizesOfTheExtensions) {
  EXPECT_THAT(
      (std::array{
          sizeof(cl_tensor_desc_exp), sizeof(cl_tensor_layout_blas_exp),
          sizeof(cl_tensor_layout_blas_pitched_exp), sizeof(cl_tensor_view_exp),
          sizeof(cl_dbk_id_exp), sizeof(cl_dbk_attributes_gemm_exp),
          sizeof(cl_dbk_attributes_matmul_exp), sizeof(cl_dbk_attributes_onnx_inference_exp),
          sizeof(cl_dbk_attributes_img_color_convert_exp), sizeof(cl_dbk_attributes_nms_box_exp),
          sizeof(cl_dbk_attributes_convert_exp), sizeof(cl_dbk_attributes_set_rows_exp)}),
      ElementsAre(312, 80, 240, 16, 4, 1400, 1072, 96, 40, 24, 752, 1248));
}

TEST_P(Descriptors, AreAdvertisedWithAllKernels) {
  EXPECT_THAT(query_text(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS),
              HasSubstr(" cl_exp_tensor cl_exp_defined_builtin_kernels "));
  EXPECT_EQ(query_text(clGetDeviceInfo, device, CL_DEVICE_BUILT_IN_KERNELS),
            "gemm_exp;matmul_exp;convert_exp;set_rows_exp;img_color_convert_exp;nms_box_exp;jpeg_"
            "encode_exp;jpeg_decode_exp;onnx_inference_exp");
}

TEST_P(Descriptors, LayOutElementsAsTheExtensionSays) {
  EXPECT_THAT(in_c_order(blas(plain(i32, {2, 3}), {0}), 6), ElementsAre(0, 2, 4, 1, 3, 5));
  EXPECT_THAT(in_c_order(blas(plain(i32, {2, 3}), {1}, {5}), 8), ElementsAre(0, 1, 2, 5, 6, 7));
  EXPECT_THAT(in_c_order(blas(plain(i32, {2, 2, 2}), {1, 0}, {3, 10}), 15),
              ElementsAre(0, 10, 1, 11, 3, 13, 4, 14));
  EXPECT_EQ(in_c_order(blas(plain(i32, {2, 3, 4}), {2, 1}, {4, 12}), 24), counting(24));
  EXPECT_THAT(in_c_order(ml(plain(i32, {2, 3}), CL_TENSOR_LAYOUT_ML_CN_EXP), 6),
              ElementsAre(0, 2, 4, 1, 3, 5));
  EXPECT_THAT(in_c_order(ml(plain(i32, {1, 2, 2, 2}), CL_TENSOR_LAYOUT_ML_NHWC_EXP), 8),
              ElementsAre(0, 2, 4, 6, 1, 3, 5, 7));
}

TEST_P(Descriptors, GiveTheSizeOfABufferOrAView) {
  const auto size_of = [](cl_mem memory) {
    return query<size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE);
  };
  EXPECT_EQ(size_of(tensor(plain(CL_TENSOR_DTYPE_INT4_EXP, {3, 3}))), 5);
  EXPECT_EQ(size_of(tensor(plain(CL_TENSOR_DTYPE_COMPLEX128_EXP, {3}))), 48);
  EXPECT_EQ(size_of(view(make_buffer(counting(100)), 128, blas(plain(f16, {3, 2}), {1}, {10}))),
            44);
}

TEST_P(Descriptors, ThatAreWrongGetTheirOwnCodes) {
  const cl_tensor_desc_exp good = plain(f32, {2, 3});
  EXPECT_EQ(refused_tensor(plain(f32, {})), CL_INVALID_TENSOR_RANK_EXP);
  EXPECT_EQ(refused_tensor({.rank = 21, .dtype = f32}), CL_INVALID_TENSOR_RANK_EXP);
  EXPECT_EQ(refused_tensor(plain(CL_TENSOR_DTYPE_LAST, {2})), CL_INVALID_TENSOR_DATATYPE_EXP);
  EXPECT_EQ(refused_tensor(plain(CL_TENSOR_DTYPE_UNKNOWN, {2})), CL_INVALID_TENSOR_DATATYPE_EXP);
  EXPECT_EQ(refused_tensor(with(9, good)), CL_INVALID_TENSOR_PROPERTY_EXP);
  EXPECT_EQ(refused_tensor(plain(f32, {2, 0})), CL_INVALID_TENSOR_SHAPE_EXP);
  EXPECT_EQ(refused_tensor(plain(f32, {1UL << 32, 1UL << 32})), CL_INVALID_TENSOR_SHAPE_EXP);
  EXPECT_EQ(refused_tensor(blas(good, {1}, {1UL << 63})), CL_INVALID_TENSOR_SHAPE_EXP);
  EXPECT_EQ(refused_tensor(blas(good, {2})), CL_INVALID_TENSOR_LAYOUT_EXP);
  EXPECT_EQ(refused_tensor(blas(plain(f32, {2, 2, 2}), {1, 1})), CL_INVALID_TENSOR_LAYOUT_EXP);
  EXPECT_EQ(refused_tensor(ml(good, CL_TENSOR_LAYOUT_ML_CHW_EXP)), CL_INVALID_TENSOR_LAYOUT_EXP);
  EXPECT_EQ(refused_tensor(blas(good, {1}, {2})), CL_INVALID_TENSOR_LAYOUT_EXP);
  EXPECT_THAT(last_message, HasSubstr("overlap"));
  EXPECT_EQ(refused_tensor(good, 23), CL_INVALID_BUFFER_SIZE);
  EXPECT_THAT(last_message, HasSubstr("takes 24 bytes"));

  const cl_tensor_view_exp region{128, &good};
  EXPECT_EQ(refusal(clCreateSubBuffer, make_buffer(counting(37)), 0,
                    CL_BUFFER_CREATE_TYPE_TENSOR_VIEW_EXP, &region),
            CL_INVALID_VALUE);
}

PLAIT_ON_EVERY_OPENCL_DEVICE(Descriptors);

}  // namespace
}  // namespace plait::test
