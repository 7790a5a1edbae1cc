// clCreateProgramWithDefinedBuiltInKernelsEXP.
#include "api/opencl/entry.hpp"

namespace plait::opencl {
namespace {

void add_kernels(_cl_program& program, std::span<const cl_dbk_id_exp> ids, const char** names,
                 const void** attributes) {
  for (size_t i = 0; i < ids.size(); ++i) {
    require(names[i] != nullptr, CL_INVALID_VALUE, "The name of kernel {} is null.", i);
    const std::string_view name = names[i];
    require(!name.empty() && name.find(';') == std::string_view::npos &&
                program.find_defined(name) == nullptr,
            CL_INVALID_VALUE, "The kernel name '{}' is empty, has a semicolon, or is given twice.",
            name);
    program.defined.push_back(
        std::make_shared<DefinedCode>(names[i], define_kernel(ids[i], attributes[i])));
  }
}

// All devices take the same kernels, so they all get the same status.
cl_program create_defined_program(cl_context context, cl_uint device_count,
                                  const cl_device_id* devices, cl_uint kernel_count,
                                  const cl_dbk_id_exp* ids, const char** names,
                                  const void** attributes, cl_int* statuses, cl_int& code) {
  checked(context);
  for (cl_device_id device : checked_list(devices, device_count, "devices")) {
    require_among(device, context->devices, "context");
  }
  checked_list(names, kernel_count, "kernel names");
  checked_list(attributes, kernel_count, "attributes");
  const std::span id_list = checked_list(ids, kernel_count, "kernel ids");
  auto program = std::make_unique<_cl_program>(context, _cl_program::Origin::Defined,
                                               std::span(devices, device_count));
  try {
    add_kernels(*program, id_list, names, attributes);
  } catch (...) {
    code = report_exception("clCreateProgramWithDefinedBuiltInKernelsEXP", context);
    program.reset();
  }
  if (statuses != nullptr) std::fill_n(statuses, device_count, code);
  return program.release();
}

}  // namespace

void add_defined_kernel_extensions(ExtensionTable& table) {
  PLAIT_EXTENSION(clCreateProgramWithDefinedBuiltInKernelsEXP, create_defined_program);
}

}  // namespace plait::opencl
