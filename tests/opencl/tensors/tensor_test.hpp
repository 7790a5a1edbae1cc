#pragma once

#include <list>

#include "opencl/opencl_test.hpp"
// After the target version is set.
#include <CL/cl_exp_defined_builtin_kernels.h>

namespace plait::test {

constexpr cl_tensor_datatype_exp f32 = CL_TENSOR_DTYPE_FP32_EXP;
constexpr cl_tensor_datatype_exp f16 = CL_TENSOR_DTYPE_FP16_EXP;
constexpr cl_tensor_datatype_exp i32 = CL_TENSOR_DTYPE_INT32_EXP;

using Floats = std::vector<float>;

class TensorTest : public OpenclTest {
 protected:
  // With an opaque layout.
  static cl_tensor_desc_exp plain(cl_tensor_datatype_exp type, const std::vector<cl_ulong>& shape) {
    cl_tensor_desc_exp desc{.rank = static_cast<cl_uint>(shape.size()), .dtype = type};
    std::ranges::copy(shape, desc.shape);
    return desc;
  }

  // Packed, if there are no strides.
  cl_tensor_desc_exp blas(cl_tensor_desc_exp desc, const std::vector<cl_uint>& leading,
                          const std::vector<cl_ulong>& strides = {}) {
    cl_tensor_layout_blas_pitched_exp& layout = layouts_.emplace_back();
    std::ranges::copy(leading, layout.leading_dims);
    std::ranges::copy(strides, layout.leading_strides);
    desc.layout = &layout;
    desc.layout_type =
        strides.empty() ? CL_TENSOR_LAYOUT_BLAS_EXP : CL_TENSOR_LAYOUT_BLAS_PITCHED_EXP;
    return desc;
  }

  cl_tensor_desc_exp ml(cl_tensor_desc_exp desc, cl_tensor_layout_ml_type_exp type) {
    desc = blas(desc, {type});
    desc.layout_type = CL_TENSOR_LAYOUT_ML_EXP;
    return desc;
  }

  static cl_tensor_desc_exp with(cl_tensor_properties_exp property, cl_tensor_desc_exp desc) {
    *std::ranges::find(desc.properties, 0) = property;
    return desc;
  }

  static std::array<cl_mem_properties, 3> properties(const cl_tensor_desc_exp& desc) {
    return {CL_MEM_TENSOR_EXP, reinterpret_cast<cl_mem_properties>(&desc), 0};
  }

  template <typename T = float>
  cl_mem tensor(const cl_tensor_desc_exp& desc, std::vector<T> values = {}) {
    return make(clCreateBufferWithProperties, context, properties(desc).data(),
                values.empty() ? 0 : CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T),
                values.data());
  }

  template <typename T>
  cl_mem buffer(std::vector<T> values) {
    return make(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T),
                values.data());
  }

  cl_mem view(cl_mem parent, size_t origin, const cl_tensor_desc_exp& desc) {
    const cl_tensor_view_exp region{origin, &desc};
    return make(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_TENSOR_VIEW_EXP, &region);
  }

  template <typename T = float>
  std::vector<T> contents(cl_mem memory) {
    std::vector<T> values(query<size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE) / sizeof(T));
    EXPECT_OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, values.size() * sizeof(T),
                                  values.data(), 0, nullptr, nullptr));
    return values;
  }

  static auto define_program() {
    return reinterpret_cast<clCreateProgramWithDefinedBuiltInKernelsEXP_fn>(
        clGetExtensionFunctionAddressForPlatform(platform(),
                                                 "clCreateProgramWithDefinedBuiltInKernelsEXP"));
  }

  cl_kernel define(cl_dbk_id_exp id, const void* attributes) {
    const char* name = "k";
    return make_kernel(
        make(define_program(), context, 1, &device, 1, &id, &name, &attributes, nullptr));
  }

  // The code of a definition that is expected to fail, which the device's status must repeat.
  cl_int refused(cl_dbk_id_exp id, const void* attributes) {
    const char* name = "k";
    cl_int status = CL_SUCCESS;
    const cl_int code =
        refusal(define_program(), context, 1, &device, 1, &id, &name, &attributes, &status);
    EXPECT_EQ(status, code);
    return code;
  }

  cl_event start(cl_kernel kernel, const std::vector<cl_event>& after = {}) {
    cl_event* event = new_event();
    const std::array<size_t, 2> range{1, 1};
    EXPECT_OK(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, range.data(), nullptr, after.size(),
                                     after.data(), event));
    return *event;
  }

  // What waiting for its event returns.
  cl_int run(cl_kernel kernel, const auto&... arguments) {
    set_arguments(kernel, arguments...);
    cl_event event = start(kernel);
    return clWaitForEvents(1, &event);
  }

  void expect_failure(cl_int code, const std::string& text) {
    EXPECT_EQ(code, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    EXPECT_THAT(last_message, testing::HasSubstr(text));
  }

 private:
  std::list<cl_tensor_layout_blas_pitched_exp> layouts_;
};

}  // namespace plait::test
