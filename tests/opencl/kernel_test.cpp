#include "opencl/opencl_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using KernelTest = OpenclTest;
PLAIT_ON_EVERY_OPENCL_DEVICE(KernelTest);

TEST_P(KernelTest, PassesValuesOfEverySizeAndNullBuffers) {
  cl_kernel kernel = make_kernel(R"(
      typedef struct { char c; long l; } Pair;
      kernel void k(char c, global int* out, float3 v, Pair p, short s, constant int* none) {
        out[0] = c; out[1] = v.z; out[2] = p.c; out[3] = p.l >> 32; out[4] = s; out[5] = none == 0;
      })");
  const struct {
    cl_char c = 3;
    cl_long l = cl_long{4} << 32;
  } pair;
  cl_mem out = make_buffer(std::vector(6, 0));
  set_arguments(kernel, cl_char{-1}, out, cl_float3{{0, 0, 2}}, pair, cl_short{-5}, cl_mem{});
  EXPECT_OK(launch(kernel, {1}));
  EXPECT_THAT(read(out), ElementsAre(-1, 2, 3, 4, -5, 1));
}

TEST_P(KernelTest, GivesEachLocalArgumentItsOwnMemory) {
  cl_kernel kernel = make_kernel(R"(
      kernel void k(global int* out, local int* a, local int* b) {
        local int c[4];
        int i = get_local_id(0);
        a[i] = i; b[i] = 10 * i; c[i] = 100 * i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = a[3 - i] + b[3 - i] + c[3 - i];
      })");
  cl_mem out = make_buffer(std::vector(4, 0));
  set_arguments(kernel, out);
  EXPECT_OK(clSetKernelArg(kernel, 2, 16, nullptr));
  EXPECT_OK(clSetKernelArg(kernel, 1, 16, nullptr));
  EXPECT_OK(launch(kernel, {4}, {4}));
  EXPECT_THAT(read(out), ElementsAre(333, 222, 111, 0));
  EXPECT_GE(query<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE),
            48);
  EXPECT_OK(clSetKernelArg(kernel, 1, SIZE_MAX, nullptr));
  EXPECT_EQ(launch(kernel, {4}, {4}), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(last_message, HasSubstr("bytes of local memory"));
}

TEST_P(KernelTest, ALocalArgumentCanTakeAllThatTheVariablesLeave) {
  for (const int variable_bytes : {5, 50001}) {
    cl_kernel kernel = make_kernel("#define SIZE " + std::to_string(variable_bytes) + R"(
      kernel void k(global int* out, int last, local char* rest) {
        local char own[SIZE];
        own[SIZE - 1 - *out] = 1, rest[0] = 2, rest[last] = 4;
        barrier(CLK_LOCAL_MEM_FENCE);
        *out = own[SIZE - 1] + rest[*out] + rest[last - *out];
      })");
    const auto used =
        query<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE);
    EXPECT_EQ(used % query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE),
              0);
    const auto rest = query<cl_ulong>(clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE) - used;
    cl_mem out = make_buffer({0});
    set_arguments(kernel, out, static_cast<int>(rest - 1));
    EXPECT_OK(clSetKernelArg(kernel, 2, rest, nullptr));
    EXPECT_OK(launch(kernel, {1}));
    EXPECT_THAT(read(out), ElementsAre(7));
  }
}

TEST_P(KernelTest, SuggestsTheLocalSizeThatItWouldChoose) {
  cl_kernel kernel = make_kernel(R"(kernel void k(global int* out) {
      if (get_global_id(0) + get_global_id(1) == 0)
        vstore2((int2)(get_local_size(0), get_local_size(1)), 0, out);
    })");
  cl_mem out = make_buffer({0, 0});
  set_arguments(kernel, out);
  const auto suggest =
      extension<clGetKernelSuggestedLocalWorkSizeKHR_fn>("clGetKernelSuggestedLocalWorkSizeKHR");
  const std::vector<size_t> global{96, 50};
  std::array<size_t, 2> local{};
  EXPECT_OK(suggest(queue, kernel, 2, nullptr, global.data(), local.data()));
  EXPECT_OK(launch(kernel, global));
  EXPECT_THAT(read(out), ElementsAre(local[0], local[1]));
  EXPECT_EQ(suggest(queue, kernel, 2, nullptr, nullptr, local.data()), CL_INVALID_GLOBAL_WORK_SIZE);
}

TEST_P(KernelTest, CoversAGridWithAnOffset) {
  cl_kernel kernel = make_kernel(R"(
      kernel void k(global int* out) {
        size_t x = get_global_id(0), y = get_global_id(1);
        out[(y - 5) * 3 + x - 1] = get_work_dim() * 100 + y * 10 + x;
      })");
  cl_mem out = make_buffer(std::vector(6, 0));
  set_arguments(kernel, out);
  EXPECT_OK(launch(kernel, {3, 0}));
  EXPECT_OK(launch(kernel, {3, 2}, {}, {1, 5}));
  EXPECT_THAT(read(out), ElementsAre(251, 252, 253, 261, 262, 263));
}

TEST_P(KernelTest, TakesArgumentsAsTheyAreAtTheEnqueueAndACloneAsAtTheCloning) {
  cl_kernel kernel = make_kernel("kernel void k(global int* x, int d) { *x = *x * 10 + d; }");
  cl_mem out = make_buffer({0});
  cl_event user = make(clCreateUserEvent, context);
  set_arguments(kernel, out, 1);
  cl_kernel clone = make(clCloneKernel, kernel);
  EXPECT_OK(clEnqueueTask(queue, kernel, 1, &user, nullptr));
  set_arguments(kernel, out, 2);
  EXPECT_OK(launch(kernel, {1}));
  EXPECT_OK(launch(clone, {1}));
  EXPECT_OK(clSetUserEventStatus(user, CL_COMPLETE));
  EXPECT_THAT(read(out), ElementsAre(121));
}

TEST_P(KernelTest, RefusesBadArguments) {
  cl_kernel kernel = make_kernel("kernel void k(global int* data, int n, local int* scratch) {}");
  const cl_long number = 42;
  EXPECT_EQ(clSetKernelArg(kernel, 3, 4, &number), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(kernel, 0, 4, &number), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 0, 8, &number), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 0, 8, &queue), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 1, 8, &number), CL_INVALID_ARG_SIZE);
  EXPECT_THAT(last_message, HasSubstr("Argument 1 ('n') of the kernel 'k' takes 4 bytes"));
  EXPECT_EQ(clSetKernelArg(kernel, 1, 4, nullptr), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel, 2, 4, &number), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(kernel, 2, 0, nullptr), CL_INVALID_ARG_SIZE);

  cl_mem buffer = clCreateBuffer(context, 0, 4, nullptr, nullptr);
  set_arguments(kernel, buffer, 1);
  EXPECT_EQ(launch(kernel, {1}), CL_INVALID_KERNEL_ARGS);
  EXPECT_THAT(last_message, HasSubstr("('scratch') of the kernel 'k' is not set"));
  EXPECT_OK(clSetKernelArg(kernel, 2, 4, nullptr));
  EXPECT_OK(clReleaseMemObject(buffer));
  EXPECT_EQ(launch(kernel, {1}), CL_INVALID_KERNEL_ARGS);
  EXPECT_THAT(last_message, HasSubstr("has been released"));
}

TEST_P(KernelTest, RefusesBadGrids) {
  cl_kernel kernel = make_kernel("kernel void k() {}");
  const auto most =
      query<size_t>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE);
  const size_t widest =
      query_list<size_t>(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES)[0];
  EXPECT_OK(launch(kernel, {most}, {most}));
  EXPECT_EQ(launch(kernel, {1, 1, 1, 1}), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(launch(kernel, {10}, {3}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch(kernel, {10}, {0}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch(kernel, {most, 2}, {most, 2}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch(kernel, {widest + 1}, {widest + 1}), CL_INVALID_WORK_ITEM_SIZE);
  EXPECT_EQ(launch(kernel, {2}, {}, {SIZE_MAX}), CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(launch(kernel, {SIZE_MAX, SIZE_MAX}), CL_INVALID_GLOBAL_WORK_SIZE);
}

TEST_P(KernelTest, HonoursAndDescribesItsDeclaration) {
  cl_kernel kernel = make_kernel(R"(
      __attribute__((reqd_work_group_size(2, 3, 1)))
      kernel void k(global uint* restrict sizes) { *sizes = get_local_size(1); })");
  cl_mem out = make_buffer({0});
  set_arguments(kernel, out);
  EXPECT_EQ(launch(kernel, {4, 6}, {4, 3}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_OK(launch(kernel, {4, 6}));
  EXPECT_THAT(read(out), ElementsAre(3));
  EXPECT_THAT(query_list<size_t>(clGetKernelWorkGroupInfo, kernel, device,
                                 CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
              ElementsAre(2, 3, 1));
  EXPECT_EQ(query_text(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES),
            "reqd_work_group_size(2,3,1)");
  EXPECT_EQ(query_text(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_NAME), "sizes");
  EXPECT_EQ(query_text(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "uint*");
  EXPECT_EQ(query<cl_uint>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
            CL_KERNEL_ARG_ADDRESS_GLOBAL);
  EXPECT_EQ(query<cl_bitfield>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
            CL_KERNEL_ARG_TYPE_RESTRICT);
}

TEST_P(KernelTest, HasPrintedByTheTimeItCompletes) {
  cl_kernel kernel = make_kernel(R"(kernel void k(int n) { printf("n is %d\n", n); })");
  EXPECT_EQ(query<cl_uint>(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), 1);
  testing::internal::CaptureStdout();
  for (const int n : {1, 2}) {
    set_arguments(kernel, n);
    EXPECT_OK(launch(kernel, {1}));
  }
  EXPECT_OK(clFinish(queue));
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "n is 1\nn is 2\n");
}

}  // namespace
}  // namespace plait::test
