// Programs of defined built-in kernels, and what their kernels take.
#include "opencl/tensors/tensor_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class DefinedKernels : public TensorTest {
 protected:
  static cl_int set(cl_kernel kernel, cl_uint index, cl_mem memory) {
    return clSetKernelArg(kernel, index, sizeof memory, &memory);
  }

  const cl_tensor_desc_exp floats = plain(f32, {2, 3});
  const cl_tensor_desc_exp ints = plain(i32, {2, 3});
  const cl_dbk_attributes_convert_exp rounding{floats, ints};
};

TEST_P(DefinedKernels, HaveTheNamesThatTheCallerChose) {
  const std::array ids{CL_DBK_CONVERT_EXP, CL_DBK_CONVERT_EXP};
  std::array names{"first \"one\"", "second"};
  std::array<const void*, 2> attributes{&rounding, &rounding};
  cl_program program = make(define_program(), context, 1, &device, 2, ids.data(), names.data(),
                            attributes.data(), nullptr);
  EXPECT_EQ(refusal(clCreateKernel, program, "second"), CL_INVALID_PROGRAM_EXECUTABLE);
  EXPECT_OK(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  EXPECT_EQ(query_text(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "first \"one\";second");
  EXPECT_EQ(query<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), 0);
  cl_kernel kernel = make(clCreateKernel, program, "second");
  EXPECT_EQ(query<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), 2);
  EXPECT_EQ(query_text(clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_NAME), "dst");
  EXPECT_EQ(query<size_t>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE), 1);

  names[0] = "second";
  EXPECT_EQ(refusal(define_program(), context, 1, &device, 2, ids.data(), names.data(),
                    attributes.data(), nullptr),
            CL_INVALID_VALUE);
}

TEST_P(DefinedKernels, RefuseAttributesThatDoNotFit) {
  EXPECT_EQ(refused(POCL_CDBI_LAST, &rounding), CL_DBK_INVALID_ID_EXP);
  EXPECT_EQ(refused(POCL_CDBI_ADD_I32, nullptr), CL_DBK_UNSUPPORTED_EXP);
  EXPECT_EQ(refused(CL_DBK_CONVERT_EXP, nullptr), CL_DBK_INVALID_ATTRIBUTE_EXP);
  const cl_dbk_attributes_convert_exp unknown_property{floats, ints, {77}};
  EXPECT_EQ(refused(CL_DBK_CONVERT_EXP, &unknown_property), CL_DBK_INVALID_ATTRIBUTE_EXP);
  const cl_dbk_attributes_matmul_exp mismatched{floats, floats, floats};
  EXPECT_EQ(refused(CL_DBK_MATMUL_EXP, &mismatched), CL_INVALID_TENSOR_SHAPE_EXP);
  EXPECT_THAT(last_message, HasSubstr("[2, 3] times [2, 3]"));
  const cl_dbk_attributes_matmul_exp mixed{floats, ints, plain(f32, {2, 2}), CL_FALSE, CL_TRUE};
  EXPECT_EQ(refused(CL_DBK_MATMUL_EXP, &mixed), CL_INVALID_TENSOR_DATATYPE_EXP);
}

TEST_P(DefinedKernels, RefuseArgumentsThatDifferFromTheirAttributes) {
  cl_kernel kernel = define(CL_DBK_CONVERT_EXP, &rounding);
  set_arguments(kernel, tensor(floats), tensor(ints));
  EXPECT_EQ(set(kernel, 0, tensor(ints)), CL_INVALID_TENSOR_DATATYPE_EXP);
  EXPECT_EQ(set(kernel, 0, tensor(plain(f32, {6}))), CL_INVALID_TENSOR_RANK_EXP);
  EXPECT_EQ(set(kernel, 0, tensor(plain(f32, {3, 2}))), CL_INVALID_TENSOR_SHAPE_EXP);
  EXPECT_EQ(set(kernel, 0, tensor(blas(floats, {0}))), CL_INVALID_TENSOR_LAYOUT_EXP);
  EXPECT_EQ(set(kernel, 0, make_buffer(counting(6))), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(set(kernel, 0, nullptr), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(launch(kernel, {1}), CL_INVALID_KERNEL_ARGS);
  EXPECT_OK(set(kernel, 0, tensor(blas(floats, {1}, {3}))));
  EXPECT_OK(launch(kernel, {1}));
}

TEST_P(DefinedKernels, TakeWhatIsMutable) {
  const cl_tensor_desc_exp open = with(CL_TENSOR_PROPERTY_MUTABLE_SHAPE_EXP, plain(i32, {0, 0}));
  const cl_dbk_attributes_convert_exp attributes{
      with(CL_TENSOR_PROPERTY_MUTABLE_DTYPE_EXP, with(CL_TENSOR_PROPERTY_MUTABLE_LAYOUT_EXP, open)),
      open};
  cl_kernel kernel = define(CL_DBK_CONVERT_EXP, &attributes);
  cl_mem small = tensor(ints);
  EXPECT_OK(run(kernel, tensor(blas(floats, {0}), Floats{0, 1, 2, 3, 4, 5}), small));
  EXPECT_THAT(contents<int>(small), ElementsAre(0, 2, 4, 1, 3, 5));
  for (const cl_ulong rows : {5, 70}) {
    cl_mem large = tensor(plain(i32, {rows, 7}));
    EXPECT_OK(run(kernel, tensor(plain(i32, {rows, 7}), counting(rows * 7)), large));
    EXPECT_EQ(contents<int>(large), counting(rows * 7));
  }
  EXPECT_EQ(set(kernel, 1, tensor(blas(ints, {0}))), CL_INVALID_TENSOR_LAYOUT_EXP);
  EXPECT_OK(set(kernel, 1, small));
  EXPECT_EQ(launch(kernel, {1}), CL_INVALID_TENSOR_SHAPE_EXP);
}

TEST_P(DefinedKernels, WorkInPlaceButRefuseOtherOverlaps) {
  cl_mem memory = buffer(Floats{0.5, 1.5, 2.5, -1.5, 1e20, 7});
  EXPECT_OK(
      run(define(CL_DBK_CONVERT_EXP, &rounding), view(memory, 0, floats), view(memory, 0, ints)));
  EXPECT_THAT(contents<int>(memory), ElementsAre(0, 2, 2, -2, INT32_MAX, 7));

  const cl_dbk_attributes_convert_exp transposing{floats, blas(ints, {0})};
  cl_kernel kernel = define(CL_DBK_CONVERT_EXP, &transposing);
  set_arguments(kernel, view(memory, 0, floats), view(memory, 0, transposing.dst));
  EXPECT_EQ(launch(kernel, {1}), CL_INVALID_KERNEL_ARGS);
  EXPECT_THAT(last_message, HasSubstr("'src' and 'dst' overlap"));
}

TEST_P(DefinedKernels, ShareTensorsWithOrdinaryKernelsAndCanBeCloned) {
  cl_mem source = tensor(floats);
  cl_mem result = tensor(ints);
  cl_kernel fill =
      make_kernel("kernel void k(global float* x) { x[get_global_id(0)] = get_global_id(0); }");
  set_arguments(fill, source);
  cl_kernel original = define(CL_DBK_CONVERT_EXP, &rounding);
  set_arguments(original, source, result);
  cl_kernel clone = make(clCloneKernel, original);
  set_arguments(original, source, tensor(ints));
  EXPECT_OK(launch(fill, {6}));
  EXPECT_OK(launch(clone, {1}));
  EXPECT_EQ(contents<int>(result), counting(6));
}

PLAIT_ON_EVERY_OPENCL_DEVICE(DefinedKernels);

}  // namespace
}  // namespace plait::test
