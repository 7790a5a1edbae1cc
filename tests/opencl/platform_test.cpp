#include <cstring>

#include "opencl/opencl_test.hpp"

namespace plait::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

using PlatformTest = OpenclTest;
PLAIT_ON_EVERY_OPENCL_DEVICE(PlatformTest);

const cl_icd_dispatch& driver() {
  return **reinterpret_cast<const cl_icd_dispatch* const*>(platform());
}

TEST_P(PlatformTest, NamesItselfAndFillsEverySlotOfTheTable) {
  EXPECT_EQ(query_text(clGetPlatformInfo, platform(), CL_PLATFORM_NAME), "Plait");
  EXPECT_THAT(query_text(clGetDeviceInfo, device, CL_DEVICE_VERSION), StartsWith("OpenCL 3.0 "));
  std::array<void*, sizeof(cl_icd_dispatch) / sizeof(void*)> slots{};
  std::memcpy(slots.data(), &driver(), sizeof slots);
  EXPECT_THAT(slots, testing::Each(testing::NotNull()));
}

TEST_P(PlatformTest, AnswersEveryDeviceQueryOfTheCoreSpecification) {
  for (cl_device_info name = CL_DEVICE_TYPE; name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED;
       ++name) {
    if (name == 0x105F) continue;  // Unassigned.
    size_t size = 0;
    EXPECT_OK(clGetDeviceInfo(device, name, 0, nullptr, &size)) << std::hex << name;
  }
  char small = 0;
  EXPECT_EQ(clGetDeviceInfo(device, CL_DEVICE_NAME, 1, &small, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetDeviceInfo(device, 0, 0, nullptr, nullptr), CL_INVALID_VALUE);
}

TEST_P(PlatformTest, AnswersNvidiasQueriesExactlyOnNvidiasDevices) {
  const bool is_nvidia = query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID) == 0x10DE;
  const std::string extensions = query_text(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
  EXPECT_EQ(extensions.find("cl_nv_device_attribute_query") != std::string::npos, is_nvidia);
  cl_uint warp = 0;
  EXPECT_EQ(clGetDeviceInfo(device, CL_DEVICE_WARP_SIZE_NV, sizeof warp, &warp, nullptr),
            is_nvidia ? CL_SUCCESS : CL_INVALID_VALUE);
  EXPECT_EQ(warp, is_nvidia ? 32 : 0);
}

TEST_P(PlatformTest, SelectsDevicesByType) {
  cl_device_id first = nullptr;
  cl_uint count = 0;
  EXPECT_OK(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_DEFAULT, 1, &first, &count));
  EXPECT_EQ(count, 1);
  EXPECT_EQ(first, all_devices().front());
  EXPECT_EQ(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_CUSTOM, 1, &first, &count),
            CL_DEVICE_NOT_FOUND);
  EXPECT_EQ(clGetDeviceIDs(platform(), 0, 1, &first, &count), CL_INVALID_DEVICE_TYPE);
  EXPECT_EQ(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, &first, &count), CL_INVALID_VALUE);
}

TEST_P(PlatformTest, ChecksAndKeepsTheArgumentsOfAContext) {
  using Properties = std::vector<cl_context_properties>;
  const auto plait = reinterpret_cast<cl_context_properties>(platform());
  const Properties good{CL_CONTEXT_PLATFORM, plait, 0};
  const std::array twice{device, device};
  cl_context made = make(clCreateContext, good.data(), 2, twice.data(), nullptr, nullptr);
  EXPECT_THAT(query_list<cl_device_id>(clGetContextInfo, made, CL_CONTEXT_DEVICES),
              ElementsAre(device));
  EXPECT_EQ(query_list<cl_context_properties>(clGetContextInfo, made, CL_CONTEXT_PROPERTIES), good);

  for (const Properties& bad :
       {Properties{CL_CONTEXT_PLATFORM, plait, CL_CONTEXT_PLATFORM, plait, 0},
        Properties{CL_CONTEXT_PLATFORM, plait, 0x7777, 1, 0}}) {
    EXPECT_EQ(refusal(clCreateContext, bad.data(), 1, &device, nullptr, nullptr),
              CL_INVALID_PROPERTY);
  }
  EXPECT_EQ(refusal(clCreateContext, good.data(), 1, &device, nullptr, &made), CL_INVALID_VALUE);
  const std::array with_null{device, cl_device_id{}};
  EXPECT_EQ(refusal(clCreateContext, good.data(), 2, with_null.data(), nullptr, nullptr),
            CL_INVALID_DEVICE);
  EXPECT_EQ(refusal(clCreateCommandQueue, context, device, CL_QUEUE_ON_DEVICE), CL_INVALID_VALUE);
  EXPECT_EQ(refusal(clCreateCommandQueue, context, device,
                    CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
            CL_INVALID_QUEUE_PROPERTIES);
}

TEST_P(PlatformTest, CallsDestructorCallbacksOfBuffersAndThenOfTheirContext) {
  static std::atomic<int> trace;
  trace = 0;
  cl_context own = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_mem buffer = clCreateBuffer(own, 0, 4, nullptr, nullptr);
  EXPECT_OK(clSetContextDestructorCallback(
      own, [](cl_context, void*) { trace = trace * 10 + 3; }, nullptr));
  EXPECT_OK(clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void*) { trace = trace * 10 + 2; }, nullptr));
  EXPECT_OK(clSetMemObjectDestructorCallback(
      buffer, [](cl_mem, void*) { trace = trace * 10 + 1; }, nullptr));
  EXPECT_OK(clReleaseContext(own));
  EXPECT_EQ(clReleaseContext(own), CL_INVALID_CONTEXT);
  EXPECT_OK(clReleaseMemObject(buffer));
  EXPECT_TRUE(eventually([] { return trace == 123; })) << trace;
}

TEST_P(PlatformTest, RefusesHandlesOfTheWrongType) {
  EXPECT_EQ(clFinish(reinterpret_cast<cl_command_queue>(context)), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clReleaseMemObject(reinterpret_cast<cl_mem>(queue)), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clRetainKernel(reinterpret_cast<cl_kernel>(device)), CL_INVALID_KERNEL);
  EXPECT_EQ(clRetainEvent(reinterpret_cast<cl_event>(platform())), CL_INVALID_EVENT);
  EXPECT_EQ(clRetainProgram(reinterpret_cast<cl_program>(queue)), CL_INVALID_PROGRAM);
  EXPECT_EQ(clRetainDevice(reinterpret_cast<cl_device_id>(queue)), CL_INVALID_DEVICE);
}

// Gives each parameter the valid object of its type, if there is one, and otherwise null or
// `number`.
template <typename Result, typename... Parameters, typename... Objects>
bool is_refused(Result (*entry)(Parameters...), size_t number, std::tuple<Objects...> objects) {
  const auto argument = [&]<typename T>(std::type_identity<T>) {
    if constexpr ((std::is_same_v<T, Objects> || ...)) {
      return std::get<T>(objects);
    } else if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(number);
    } else {
      return T{};
    }
  };
  const Result result = entry(argument(std::type_identity<Parameters>())...);
  return std::is_pointer_v<Result> == (result == Result{});
}

TEST_P(PlatformTest, RefusesNullPointersAndHugeNumbers) {
  const auto objects = std::tuple(context, queue, device, make_buffer({1}),
                                  make_kernel("kernel void k(int x) {}"), make_program(""));
  const cl_icd_dispatch& table = driver();
  const std::tuple entries(
      table.clCreateContext, table.clCreateBuffer, table.clCreateSubBuffer, table.clCreateKernel,
      table.clCreateProgramWithSource, table.clCreateProgramWithBinary, table.clLinkProgram,
      table.clCreateProgramWithBuiltInKernels, table.clCreateKernelsInProgram, table.clSetKernelArg,
      table.clGetKernelArgInfo, table.clGetKernelWorkGroupInfo, table.clGetProgramBuildInfo,
      table.clEnqueueReadBuffer, table.clEnqueueWriteBuffer, table.clEnqueueReadBufferRect,
      table.clEnqueueWriteBufferRect, table.clEnqueueCopyBufferRect, table.clEnqueueFillBuffer,
      table.clEnqueueMapBuffer, table.clEnqueueUnmapMemObject, table.clEnqueueMigrateMemObjects,
      table.clEnqueueNDRangeKernel, table.clEnqueueTask, table.clEnqueueMarker,
      table.clEnqueueWaitForEvents, table.clWaitForEvents, table.clSetEventCallback,
      table.clSetUserEventStatus, table.clSetMemObjectDestructorCallback, table.clGetHostTimer,
      table.clGetEventProfilingInfo, table.clCreateImage, table.clEnqueueMapImage);
  for (const size_t number : {size_t{0}, SIZE_MAX}) {
    const auto try_all = [&](auto... entry) {
      return std::vector<int>{
          (is_refused(entry, number, objects) && is_refused(entry, number, std::tuple()))...};
    };
    EXPECT_THAT(std::apply(try_all, entries), testing::Each(1)) << number;
  }
}

TEST_P(PlatformTest, AbsentFeaturesAnswerAsTheSpecificationSays) {
  EXPECT_EQ(refusal(clCreatePipe, context, 0, 4, 4, nullptr), CL_INVALID_OPERATION);
  EXPECT_THAT(last_message,
              HasSubstr("clCreatePipe failed with -59: Plait does not support pipes."));
  EXPECT_EQ(clGetPipeInfo(make_buffer({1}), 0, 0, nullptr, nullptr), CL_INVALID_MEM_OBJECT);
}

}  // namespace
}  // namespace plait::test
