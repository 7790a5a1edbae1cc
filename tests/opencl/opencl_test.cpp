#include "opencl/opencl_test.hpp"

#include <cstdlib>
#include <filesystem>

namespace plait::test {

cl_platform_id platform() {
  static const cl_platform_id found = [] {
    const auto prefix = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
    const std::string driver = prefix / "lib/libplait-opencl.so";
    const std::string entry = prefix / "lib/libplait-opencl-entry.so";
    setenv("OCL_ICD_VENDORS", driver.c_str(), 1);   // For ocl-icd.
    setenv("OCL_ICD_FILENAMES", entry.c_str(), 1);  // For the Khronos loader.
    cl_platform_id first = nullptr;
    if (clGetPlatformIDs(1, &first, nullptr) != CL_SUCCESS) {
      throw std::runtime_error("The loader finds no platform in " + driver + ".\n");
    }
    return first;
  }();
  return found;
}

std::vector<cl_device_id> all_devices() {
  cl_uint count = 0;
  if (clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) {
    throw std::runtime_error("The platform has no device.\n");
  }
  std::vector<cl_device_id> devices(count);
  clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
  return devices;
}

std::string device_label(const testing::TestParamInfo<cl_device_id>& info) {
  cl_device_type type = 0;
  clGetDeviceInfo(info.param, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
  return type == CL_DEVICE_TYPE_CPU ? "cpu" : "gpu" + std::to_string(info.index);
}

void OpenclTest::SetUp() {
  const std::vector<cl_device_id> devices = all_devices();
  const auto listen = [](const char* message, const void*, size_t, void* last) {
    *static_cast<std::string*>(last) = message;
  };
  context = make(clCreateContext, nullptr, devices.size(), devices.data(), +listen, &last_message);
  queue = make_queue(0);
}

// In the order of creation, so each object outlives the user's reference to what it was made from.
void OpenclTest::TearDown() {
  EXPECT_OK(clFinish(queue));
  for (const auto& release : releases_) EXPECT_OK(release());
}

void OpenclTest::release_later(cl_context handle) {
  releases_.emplace_back([=] { return clReleaseContext(handle); });
}

void OpenclTest::release_later(cl_command_queue handle) {
  releases_.emplace_back([=] { return clReleaseCommandQueue(handle); });
}

void OpenclTest::release_later(cl_mem handle) {
  releases_.emplace_back([=] { return clReleaseMemObject(handle); });
}

void OpenclTest::release_later(cl_sampler handle) {
  releases_.emplace_back([=] { return clReleaseSampler(handle); });
}

void OpenclTest::release_later(cl_program handle) {
  releases_.emplace_back([=] { return clReleaseProgram(handle); });
}

void OpenclTest::release_later(cl_kernel handle) {
  releases_.emplace_back([=] { return clReleaseKernel(handle); });
}

void OpenclTest::release_later(cl_event handle) {
  releases_.emplace_back([=] { return clReleaseEvent(handle); });
}

cl_event* OpenclTest::new_event() {
  const auto place = std::make_shared<cl_event>();
  releases_.emplace_back([=] { return clReleaseEvent(*place); });
  return place.get();
}

cl_command_queue OpenclTest::make_queue(cl_command_queue_properties flags) {
  const std::array<cl_queue_properties, 3> properties{CL_QUEUE_PROPERTIES, flags, 0};
  return make(clCreateCommandQueueWithProperties, context, device, properties.data());
}

cl_mem OpenclTest::make_buffer(std::vector<int> values, cl_mem_flags flags) {
  return make(clCreateBuffer, context, flags | CL_MEM_COPY_HOST_PTR, values.size() * sizeof(int),
              values.data());
}

cl_mem OpenclTest::make_sub_buffer(cl_mem parent, size_t origin, size_t size, cl_mem_flags flags) {
  const cl_buffer_region region{origin, size};
  return make(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

cl_program OpenclTest::make_program(const std::string& source) {
  const char* text = source.c_str();
  return make(clCreateProgramWithSource, context, 1, &text, nullptr);
}

cl_kernel OpenclTest::make_kernel(const std::string& source) {
  return make_kernel(make_program(source));
}

cl_kernel OpenclTest::make_kernel(cl_program program) {
  EXPECT_OK(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr)) << last_message;
  return make(clCreateKernel, program, "k");
}

cl_int OpenclTest::launch(cl_kernel kernel, const std::vector<size_t>& global,
                          const std::vector<size_t>& local, const std::vector<size_t>& offset) {
  return clEnqueueNDRangeKernel(queue, kernel, global.size(),
                                offset.empty() ? nullptr : offset.data(), global.data(),
                                local.empty() ? nullptr : local.data(), 0, nullptr, nullptr);
}

std::vector<int> OpenclTest::read(cl_mem buffer) {
  const auto size = query<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE);
  std::vector<int> values(size / sizeof(int));
  EXPECT_OK(
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, values.data(), 0, nullptr, nullptr));
  return values;
}

}  // namespace plait::test
