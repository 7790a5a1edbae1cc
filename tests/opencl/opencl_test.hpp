// Tests of the driver as programs see it: through the system's ICD loader.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_ENABLE_BETA_EXTENSIONS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS

#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include <CL/cl_icd.h>
#include <gmock/gmock.h>

#include "api/opencl/newer_names.hpp"
#include "support/eventually.hpp"

#define EXPECT_OK(call) EXPECT_EQ(call, CL_SUCCESS)

namespace plait::test {

// Of the driver that was built beside this program.
cl_platform_id platform();
std::vector<cl_device_id> all_devices();

template <typename Function>
Function extension(const char* name) {
  void* address = clGetExtensionFunctionAddressForPlatform(platform(), name);
  if (address == nullptr) throw std::runtime_error(std::string("There is no function ") + name);
  return reinterpret_cast<Function>(address);
}

// The answer to a clGet*Info call with these leading arguments.
template <typename T>
std::vector<T> query_list(auto function, auto... arguments) {
  size_t size = 0;
  EXPECT_OK(function(arguments..., 0, nullptr, &size));
  EXPECT_EQ(size % sizeof(T), 0);
  std::vector<T> items(size / sizeof(T));
  EXPECT_OK(function(arguments..., size, items.data(), nullptr));
  return items;
}

template <typename T>
T query(auto function, auto... arguments) {
  const std::vector<T> items = query_list<T>(function, arguments...);
  EXPECT_EQ(items.size(), 1);
  return items.at(0);
}

std::string query_text(auto function, auto... arguments) {
  const std::vector<char> text = query_list<char>(function, arguments...);
  EXPECT_EQ(text.at(text.size() - 1), '\0');
  return {text.begin(), text.end() - 1};
}

// The code of a clCreate* call that is expected to make nothing.
template <typename Function, typename... Arguments>
cl_int refusal(Function function, Arguments... arguments) {
  cl_int code = CL_SUCCESS;
  EXPECT_EQ(function(arguments..., &code), nullptr);
  return code;
}

inline cl_int status_of(cl_event event) {
  return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

inline std::vector<int> counting(size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

// A context of all devices, and a queue on the one under test.
class OpenclTest : public testing::TestWithParam<cl_device_id> {
 protected:
  void SetUp() override;
  void TearDown() override;

  // Makes an object with a clCreate* call. It is released when the test ends.
  auto make(auto function, auto... arguments) {
    cl_int code = CL_INVALID_VALUE;
    const auto handle = function(arguments..., &code);
    if (code != CL_SUCCESS) throw std::runtime_error("Creation failed: " + last_message);
    release_later(handle);
    return handle;
  }
  void release_later(cl_context handle);
  void release_later(cl_command_queue handle);
  void release_later(cl_mem handle);
  void release_later(cl_sampler handle);
  void release_later(cl_program handle);
  void release_later(cl_kernel handle);
  void release_later(cl_event handle);

  cl_command_queue make_queue(cl_command_queue_properties flags);
  cl_mem make_buffer(std::vector<int> values, cl_mem_flags flags = 0);
  cl_mem make_sub_buffer(cl_mem parent, size_t origin, size_t size, cl_mem_flags flags = 0);
  cl_program make_program(const std::string& source);
  // The kernel named k.
  cl_kernel make_kernel(const std::string& source);
  cl_kernel make_kernel(cl_program program);
  // Where a call can leave an event, which is released when the test ends.
  cl_event* new_event();

  template <typename... Values>
  static void set_arguments(cl_kernel kernel, const Values&... values) {
    cl_uint index = 0;
    for (const cl_int code : {clSetKernelArg(kernel, index++, sizeof values, &values)...}) {
      EXPECT_OK(code);
    }
  }
  cl_int launch(cl_kernel kernel, const std::vector<size_t>& global,
                const std::vector<size_t>& local = {}, const std::vector<size_t>& offset = {});
  std::vector<int> read(cl_mem buffer);

  cl_device_id device = GetParam();
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  std::string last_message;  // That the context's callback was given.

 private:
  std::vector<std::function<cl_int()>> releases_;
};

std::string device_label(const testing::TestParamInfo<cl_device_id>& info);

// For a suite that is, or derives from, OpenclTest.
#define PLAIT_ON_EVERY_OPENCL_DEVICE(Suite) \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::ValuesIn(all_devices()), device_label)

}  // namespace plait::test
