#include <filesystem>

#include "ops/contender.hpp"

namespace plait::bench::ops {
namespace {

using Buffer = std::shared_ptr<_cl_mem>;

void check(cl_int code) {
  require(code == CL_SUCCESS, "An OpenCL call returned {}.", code);
}

auto create(auto function, auto... arguments) {
  cl_int code = CL_SUCCESS;
  const auto object = function(arguments..., &code);
  check(code);
  return object;
}

cl_tensor_desc_exp describe(const Matrices& it) {
  static constexpr cl_tensor_layout_blas_exp row_major{{2, 1}};
  static constexpr cl_tensor_layout_blas_exp column_major{{1, 2}};
  return {.rank = 3,
          .dtype = it.type,
          .shape = {cl_ulong(it.count), cl_ulong(it.rows), cl_ulong(it.columns)},
          .layout = it.is_column_major ? &column_major : &row_major,
          .layout_type = CL_TENSOR_LAYOUT_BLAS_EXP};
}

}  // namespace

BuiltIns::BuiltIns(const Settings& settings) {
  const auto driver =
      std::filesystem::canonical("/proc/self/exe").parent_path() / "../lib/libplait-opencl.so";
  for (const char* variable : {"OCL_ICD_VENDORS", "OCL_ICD_FILENAMES"})
    setenv(variable, driver.c_str(), 1);
  check(clGetPlatformIDs(1, &platform_, nullptr));
  check(clGetDeviceIDs(platform_,
                       settings.device == "gpu" ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, 1,
                       &device_, nullptr));
  context_ = create(clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
  queue_ = create(clCreateCommandQueueWithProperties, context_, device_, nullptr);
}

std::string BuiltIns::device_name() const {
  std::array<char, 256> name{};
  check(clGetDeviceInfo(device_, CL_DEVICE_NAME, name.size(), name.data(), nullptr));
  return name.data();
}

Prepared BuiltIns::prepare(cl_dbk_id_exp id, const void* attributes,
                           const std::vector<const Matrices*>& inputs, Matrices& output) {
  const auto define = reinterpret_cast<clCreateProgramWithDefinedBuiltInKernelsEXP_fn>(
      clGetExtensionFunctionAddressForPlatform(platform_,
                                               "clCreateProgramWithDefinedBuiltInKernelsEXP"));
  const char* name = "operation";
  const std::shared_ptr<_cl_program> program(
      create(define, context_, 1, &device_, 1, &id, &name, &attributes, nullptr), clReleaseProgram);
  check(clBuildProgram(program.get(), 0, nullptr, "", nullptr, nullptr));
  const std::shared_ptr<_cl_kernel> kernel(create(clCreateKernel, program.get(), name),
                                           clReleaseKernel);

  std::vector<Buffer> buffers;
  const auto bind = [&](const Matrices& it) {
    const cl_tensor_desc_exp desc = describe(it);
    const std::array<cl_mem_properties, 3> properties{
        CL_MEM_TENSOR_EXP, reinterpret_cast<cl_mem_properties>(&desc), 0};
    cl_mem buffer =
        create(clCreateBufferWithProperties, context_, properties.data(), CL_MEM_COPY_HOST_PTR,
               it.bytes.size(), const_cast<std::byte*>(it.bytes.data()));
    check(clSetKernelArg(kernel.get(), buffers.size(), sizeof buffer, &buffer));
    buffers.emplace_back(buffer, clReleaseMemObject);
  };
  for (const Matrices* input : inputs) bind(*input);
  bind(output);
  return {[=, this] {
            constexpr size_t one = 1;
            check(clEnqueueNDRangeKernel(queue_, kernel.get(), 1, nullptr, &one, nullptr, 0,
                                         nullptr, nullptr));
          },
          [=, this, &output] {
            check(clEnqueueReadBuffer(queue_, buffers.back().get(), CL_TRUE, 0, output.bytes.size(),
                                      output.bytes.data(), 0, nullptr, nullptr));
          }};
}

Prepared BuiltIns::multiply(const Matrices& a, const Matrices& b, Matrices& c) {
  const cl_dbk_attributes_matmul_exp attributes{describe(a), describe(b), describe(c)};
  return prepare(CL_DBK_MATMUL_EXP, &attributes, {&a, &b}, c);
}

Prepared BuiltIns::convert(const Matrices& from, Matrices& to) {
  const cl_dbk_attributes_convert_exp attributes{describe(from), describe(to)};
  return prepare(CL_DBK_CONVERT_EXP, &attributes, {&from}, to);
}

Action BuiltIns::copy(size_t bytes) {
  std::vector<std::byte> contents(bytes / 2, std::byte{1});
  const auto make = [&] {
    return Buffer(
        create(clCreateBuffer, context_, CL_MEM_COPY_HOST_PTR, contents.size(), contents.data()),
        clReleaseMemObject);
  };
  return [this, from = make(), to = make(), size = contents.size()] {
    check(clEnqueueCopyBuffer(queue_, from.get(), to.get(), 0, 0, size, 0, nullptr, nullptr));
  };
}

void BuiltIns::finish() {
  check(clFinish(queue_));
}

}  // namespace plait::bench::ops
