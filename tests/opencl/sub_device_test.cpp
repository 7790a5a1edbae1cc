#include "opencl/opencl_test.hpp"

namespace plait::test {
namespace {

using testing::Each;

using Properties = std::vector<cl_device_partition_property>;

class SubDeviceTest : public OpenclTest {
 protected:
  cl_uint number(cl_device_id of, cl_device_info name) {
    return query<cl_uint>(clGetDeviceInfo, of, name);
  }
  cl_int dividing(const Properties& properties) {
    return clCreateSubDevices(device, properties.data(), 0, nullptr, nullptr);
  }
};

TEST_P(SubDeviceTest, OnlyACpuOfSeveralCoresDivides) {
  const cl_device_partition_property units = number(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  const bool is_cpu =
      query<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU;
  const bool divides = is_cpu && units > 1;
  EXPECT_EQ(number(device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES), divides ? units : 0);
  EXPECT_EQ(dividing({CL_DEVICE_PARTITION_EQUALLY, 1, 0}), divides ? CL_SUCCESS : CL_INVALID_VALUE);
  EXPECT_EQ(dividing({CL_DEVICE_PARTITION_EQUALLY, 0, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(dividing({CL_DEVICE_PARTITION_EQUALLY, units, 0}),
            divides ? CL_DEVICE_PARTITION_FAILED : CL_INVALID_VALUE);
  EXPECT_EQ(dividing({CL_DEVICE_PARTITION_BY_COUNTS, units, 1, 0, 0}),
            divides ? CL_INVALID_DEVICE_PARTITION_COUNT : CL_INVALID_VALUE);
}

TEST_P(SubDeviceTest, PartsShareTheirParentsProgramsAndBuffers) {
  const cl_device_partition_property units = number(device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES);
  if (units == 0) GTEST_SKIP() << "This device cannot be divided.";
  const Properties counts{CL_DEVICE_PARTITION_BY_COUNTS, 1, units - 1, 0, 0};
  std::array<cl_device_id, 2> parts{};
  ASSERT_EQ(clCreateSubDevices(device, counts.data(), 2, parts.data(), nullptr), CL_SUCCESS);
  EXPECT_EQ(number(parts[0], CL_DEVICE_MAX_COMPUTE_UNITS), 1);
  EXPECT_EQ(query<cl_device_id>(clGetDeviceInfo, parts[1], CL_DEVICE_PARENT_DEVICE), device);
  EXPECT_EQ(
      query_list<cl_device_partition_property>(clGetDeviceInfo, parts[1], CL_DEVICE_PARTITION_TYPE),
      counts);

  cl_context whole = context;
  const std::array family{parts[0], device};
  context = make(clCreateContext, nullptr, 2, family.data(), nullptr, nullptr);
  cl_program program = make_program("kernel void k() {}");
  EXPECT_OK(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  EXPECT_EQ(query<cl_int>(clGetProgramBuildInfo, program, parts[0], CL_PROGRAM_BUILD_STATUS),
            CL_BUILD_SUCCESS);
  context = whole;

  // With one thread, no two groups run at once, so none of these increments is lost.
  cl_kernel kernel = make_kernel(R"(kernel void k(volatile global int* p) {
    for (int i = 0; i < 100000; ++i) { *p += 1; barrier(CLK_GLOBAL_MEM_FENCE); } })");
  cl_mem buffer = make_buffer({0});
  set_arguments(kernel, buffer);
  queue = make(clCreateCommandQueue, context, parts[0], 0);
  cl_command_queue other = make(clCreateCommandQueue, context, parts[1], 0);
  for (cl_device_id part : parts) EXPECT_OK(clReleaseDevice(part));
  EXPECT_OK(launch(kernel, {64}, {1}));
  EXPECT_OK(clFinish(queue));
  queue = other;
  EXPECT_THAT(read(buffer), Each(6400000));
}

PLAIT_ON_EVERY_OPENCL_DEVICE(SubDeviceTest);

}  // namespace
}  // namespace plait::test
